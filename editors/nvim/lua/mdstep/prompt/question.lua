-- The server's other questions: a choice, a line of text, or a text to edit.
local Page = require('mdstep.prompt.page')
local attention = require('mdstep.attention')
local float = require('mdstep.prompt.float')
local ui = require('mdstep.ui')

local M = {}

local MAX_KEYED_OPTIONS = 9

---Each option's first free letter, or digits when the options are too alike for that.
---@param options string[]
---@return string[]
local function keys_for(options)
  local keys, taken = {}, { j = true, k = true }
  for index, option in ipairs(options) do
    local first_word = option:lower():match('^%a*')
    -- A `q` that is not Quit would be pressed to cancel.
    taken.q = first_word ~= 'quit' or nil
    local letters = option:find(' ') and first_word:sub(1, 1) or first_word
    keys[index] = vim.iter(letters:gmatch('.')):find(function(letter)
      return not taken[letter]
    end)
    if not keys[index] then
      return vim.tbl_map(tostring, vim.fn.range(1, #options))
    end
    taken[keys[index]] = true
  end
  return keys
end

---@param question mdstep.Ask
---@param answer mdstep.Answer
---@return mdstep.View
local function choose(question, answer)
  local page = Page.new()
  page:paragraph(question.title, 'Title')
  page:paragraph(question.detail)
  if question.diff then
    page:code(question.diff.unified, 'diff')
  end
  local keys = {}
  for index, key in ipairs(keys_for(question.options)) do
    keys[index] = {
      key = key,
      title = question.options[index],
      result = { choice = index - 1 },
      guarded = question.guarded and index == 1,
    }
  end
  return float.open(
    { uri = question.uri, title = { { ' mdstep ', 'FloatTitle' } }, page = page, keys = keys },
    answer
  )
end

---@param question mdstep.Ask
---@param answer mdstep.Answer
---@return mdstep.View
local function pick(question, answer)
  local prompt = question.title .. (question.detail and ' ' .. question.detail or '')
  vim.ui.select(question.options, { prompt = prompt, kind = 'mdstep.question' }, function(_, index)
    answer(index and { choice = index - 1 })
  end)
  return {}
end

---@param question mdstep.Ask
---@param answer mdstep.Answer
---@return mdstep.View
local function read_line(question, answer)
  local prompt = question.title .. (question.detail and (' (%s)'):format(question.detail) or '')
  prompt = prompt .. (prompt:find('[:?]$') and ' ' or ': ')
  local function reply(text)
    vim.api.nvim_echo({ { '' } }, false, {})
    answer(text and { text = text })
  end
  if question.secret then
    -- `vim.ui.input` cannot hide what is typed, and keeps it in a history.
    local finished, text = pcall(vim.fn.inputsecret, { prompt = prompt, cancelreturn = vim.NIL })
    reply(finished and text ~= vim.NIL and text or nil)
  else
    vim.ui.input({ prompt = prompt, default = question.default }, reply)
  end
  return {}
end

---Like a commit message: writing the buffer sends it, and closing it unwritten cancels.
---@param question mdstep.Ask
---@param answer mdstep.Answer
---@return mdstep.View
local function edit(question, answer)
  local buffer, lines = vim.api.nvim_create_buf(false, true), ui.lines(question.text)
  vim.api.nvim_buf_set_name(buffer, ('mdstep-edit://%d'):format(buffer))
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].undolevels = vim.go.undolevels
  vim.bo[buffer].buftype = 'acwrite'
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modified = false
  vim.b[buffer].mdstep_title = question.title
  local height = math.min(math.max(#lines + 3, 8), math.floor(vim.o.lines / 2))
  local window = vim.api.nvim_open_win(buffer, true, { split = 'below', win = -1, height = height })
  vim.bo[buffer].filetype = question.language == 'bash' and 'sh' or question.language:match('^[%w_-]*')
  ui.set_options(window, { winbar = ' %{b:mdstep_title}%<%=:w accepts · :q! cancels ' })

  local written
  vim.api.nvim_create_autocmd({ 'BufWriteCmd', 'BufWipeout' }, {
    buffer = buffer,
    callback = function(event)
      if event.event == 'BufWriteCmd' then
        written = { text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n') .. '\n' }
        vim.bo[buffer].modified = false
      end
      -- Scheduled so that `:wq` closes this window and no other.
      vim.schedule(function()
        answer(written)
      end)
    end,
  })
  return {
    window = window,
    close = function()
      pcall(vim.api.nvim_buf_delete, buffer, { force = true })
    end,
  }
end

---@param question mdstep.Ask
---@param answer mdstep.Answer
---@return mdstep.View
function M.open(question, answer)
  if question.kind == 'choose' and #question.options <= MAX_KEYED_OPTIONS then
    return choose(question, answer)
  end
  local open = ({ choose = pick, line = read_line, edit = edit })[question.kind]
  if attention.is_invited() then
    return open(question, answer)
  end
  -- These always take the keyboard, so a window stands for them until the user turns to it.
  local page, view, is_entered = Page.new(), {}, false
  local function enter()
    is_entered = true
    view.close()
    view.window, view.close, view.enter = nil, nil, nil
    for name, value in pairs(open(question, answer)) do
      view[name] = value
    end
  end
  page:paragraph(question.title, 'Title')
  local keys = { { key = 'a', title = 'Answer', result = {}, default = true } }
  local door = { uri = question.uri, title = { { ' mdstep ', 'FloatTitle' } }, page = page, keys = keys }
  view = float.open(door, function(result)
    if result then
      enter()
    elseif not is_entered then
      answer(nil)
    end
  end)
  view.enter = enter
  return view
end

return M
