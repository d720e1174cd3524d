-- A floating window that shows a page and waits for one key.
local Page = require('mdstep.prompt.page')
local attention = require('mdstep.attention')
local runbooks = require('mdstep.runbooks')
local ui = require('mdstep.ui')

local M = {}

local MIN_WIDTH, MAX_WIDTH = 60, 100
local BORDER, PADDING = 2, 2

---@class mdstep.Key
---@field key string
---@field title string
---@field result table
---@field default? boolean whether Enter picks it too
---@field guarded? boolean whether "yes" must be spelled out
---@field meaning? string with it, the key is listed only after `?`

---@class mdstep.Float
---@field uri? string
---@field title mdstep.Chunk[]
---@field page mdstep.Page
---@field keys mdstep.Key[]
---@field asides? string[] shown only after `?`
---@field first_line? integer where to start when the page does not fit

---Over the runbook if that is wide enough, so that the output stays in view.
---@param uri string?
---@return integer column
---@return integer width
local function columns_for(uri)
  local window = ui.window_of(runbooks.buffer_of(uri))
  local left, room = 0, vim.o.columns
  if window and vim.fn.winwidth(window) >= MIN_WIDTH then
    left, room = vim.api.nvim_win_get_position(window)[2], vim.fn.winwidth(window)
  end
  local width = math.max(1, math.min(MAX_WIDTH, room - BORDER))
  return left + math.floor((room - width - BORDER) / 2), width
end

---@param keys mdstep.Key[]
---@param width integer
---@param page mdstep.Page
local function add_keys(keys, width, page)
  local shown = vim.tbl_filter(function(key)
    return not key.meaning
  end, keys)
  if #shown < #keys then
    table.insert(shown, { key = '?', title = 'More' })
  end
  local chunks, used = {}, 0
  for _, key in ipairs(shown) do
    local name = key.guarded and key.key == 'y' and 'yes' or key.key
    local needed = vim.fn.strdisplaywidth(name .. key.title) + 3
    -- Numbered choices read as a list.
    if used > 0 and (used + needed > width or tonumber(key.key)) then
      page:line(chunks)
      chunks, used = {}, 0
    end
    vim.list_extend(
      chunks,
      { { used > 0 and '  ' or '' }, { '[' .. name .. ']', 'MdstepKey' }, { ' ' .. key.title } }
    )
    used = used + needed + 2
  end
  page:line(chunks)
end

---@param float mdstep.Float
---@return mdstep.Page
local function explained(float)
  local page = Page.new()
  for _, aside in ipairs(float.asides or {}) do
    page:line({ { aside, 'MdstepMuted' } })
  end
  for _, key in ipairs(float.keys) do
    if key.meaning then
      page:line({
        { '[' .. key.key .. ']', 'MdstepKey' },
        { ' ' .. key.title .. ': ' },
        { key.meaning, 'MdstepMuted' },
      })
    end
  end
  return page
end

---@param key mdstep.Key
---@return boolean
local function is_confirmed(key)
  -- The `y` that was pressed is the start of "yes".
  local question =
    { prompt = 'The risk is high. Type yes and Enter: ', default = key.key == 'y' and 'y' or '' }
  local finished, typed = pcall(vim.fn.input, question)
  vim.api.nvim_echo({ { '' } }, false, {})
  return finished and vim.trim(typed):lower() == 'yes'
end

---@param window integer
---@param float mdstep.Float
local function set_footer(window, float)
  local hidden = vim.fn.line('$', window) - vim.fn.line('w$', window)
  local default = vim.iter(float.keys):find(function(key)
    return key.default
  end)
  local hint = (default and (' Enter: %s ·'):format(default.title) or '') .. ' Esc: cancel '
  if window ~= vim.api.nvim_get_current_win() then
    hidden, hint = 0, ' :Mdstep prompt to answer '
  end
  local footer = hidden > 0
      and { (' ↓ %d more lines: scroll with j or CTRL-D '):format(hidden), 'MdstepWaiting' }
    or { hint, 'MdstepMuted' }
  vim.api.nvim_win_set_config(window, { footer = { footer }, footer_pos = 'right' })
end

---@param window integer
---@param float mdstep.Float
local function fit(window, float)
  local column, width = columns_for(float.uri)
  vim.api.nvim_win_set_width(window, width)
  local room = math.max(1, vim.o.lines - vim.o.cmdheight - BORDER - 1)
  local height = math.min(room, vim.api.nvim_win_text_height(window, {}).all)
  vim.api.nvim_win_set_config(
    window,
    { relative = 'editor', row = room - height, col = column, height = height }
  )
  set_footer(window, float)
end

---@param buffer integer
---@param keys mdstep.Key[]
---@param answer mdstep.Answer
local function map_keys(buffer, keys, answer)
  for _, name in ipairs({ '<Esc>', '<C-c>', 'q' }) do
    ui.map(buffer, name, 'Cancel', function()
      answer(nil)
    end)
  end
  for _, key in ipairs(keys) do
    -- `G` stays the way to the end of a long script.
    for _, name in ipairs({ (key.key:upper():gsub('G', 'g')), key.key:lower(), key.default and '<CR>' or nil }) do
      ui.map(buffer, name, key.title, function()
        if not key.guarded or is_confirmed(key) then
          answer(key.result)
        end
      end)
    end
  end
end

---@param float mdstep.Float
---@param answer mdstep.Answer
---@return mdstep.View
function M.open(float, answer)
  local _, width = columns_for(float.uri)
  add_keys(float.keys, width - PADDING, float.page)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = 'mdstep-prompt'
  vim.b[buffer].mdstep_runbook = float.uri
  float.page:render(buffer)
  map_keys(buffer, float.keys, answer)

  local window = vim.api.nvim_open_win(buffer, attention.is_invited(), {
    relative = 'editor',
    row = 0,
    col = 0,
    width = width,
    height = 1,
    style = 'minimal',
    border = (vim.o.winborder == '' or vim.o.winborder == 'none') and 'rounded' or nil, -- A title needs one.
    title = float.title,
  })
  -- No setting of the user's may hide a part of the script.
  ui.set_options(window, {
    wrap = true,
    linebreak = true,
    breakindent = true,
    smoothscroll = true,
    conceallevel = 0,
    foldenable = false,
    foldcolumn = '1',
    winhighlight = 'FoldColumn:NormalFloat',
  })
  fit(window, float)
  vim.api.nvim_win_call(window, function()
    if float.first_line and vim.fn.line('w$') < vim.fn.line('$') then
      vim.cmd('normal! Gzb')
      local top = math.min(vim.fn.line('w0'), float.first_line)
      vim.fn.winrestview({ topline = top, lnum = float.first_line, skipcol = 0 })
    end
  end)
  set_footer(window, float)
  local length = #float.page.lines
  ui.map(buffer, '?', 'Explain the other keys', function()
    local more = vim.fn.line('$') == length and explained(float) or Page.new()
    more:write(buffer, length)
    fit(window, float)
    vim.cmd('normal! Gzb')
  end)

  local group = vim.api.nvim_create_augroup('mdstep.float', {})
  local function on(event, pattern, react)
    vim.api.nvim_create_autocmd(event, {
      group = group,
      pattern = pattern,
      callback = function()
        react(window, float)
      end,
    })
  end
  on('VimResized', '*', fit)
  on('WinEnter', '*', set_footer)
  on('WinScrolled', tostring(window), set_footer)
  on('BufWinLeave', ('<buffer=%d>'):format(buffer), function()
    vim.api.nvim_clear_autocmds({ group = group })
    vim.schedule(answer)
  end)
  return {
    window = window,
    close = function()
      pcall(vim.api.nvim_win_close, window, true)
    end,
  }
end

return M
