-- A floating window that shows a page and waits for one key.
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

---@class mdstep.Float
---@field uri? string
---@field title mdstep.Chunk[]
---@field page mdstep.Page
---@field keys mdstep.Key[]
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

---@param float mdstep.Float
---@param width integer
local function add_keys(float, width)
  local chunks, used = {}, 0
  for _, key in ipairs(float.keys) do
    local needed = vim.fn.strdisplaywidth(key.key .. key.title) + 3
    -- Numbered choices read as a list.
    if used > 0 and (used + needed > width or tonumber(key.key)) then
      float.page:line(chunks)
      chunks, used = {}, 0
    end
    vim.list_extend(
      chunks,
      { { used > 0 and '  ' or '' }, { '[' .. key.key .. ']', 'MdstepKey' }, { ' ' .. key.title } }
    )
    used = used + needed + 2
  end
  float.page:line(chunks)
end

---@param window integer
---@param float mdstep.Float
local function set_footer(window, float)
  local hidden = vim.fn.line('$', window) - vim.fn.line('w$', window)
  local default = vim.iter(float.keys):find(function(key)
    return key.default
  end)
  local hint = (default and (' Enter: %s ·'):format(default.title) or '') .. ' Esc: cancel '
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
  local function map(key, title, result)
    ui.map(buffer, key, title, function()
      answer(result)
    end)
  end
  for _, key in ipairs({ '<Esc>', '<C-c>', 'q' }) do
    map(key, 'Cancel', nil)
  end
  for _, key in ipairs(keys) do
    map(key.key:upper(), key.title, key.result)
    map(key.key:lower(), key.title, key.result)
    if key.default then
      map('<CR>', key.title, key.result)
    end
  end
end

---@param float mdstep.Float
---@param answer mdstep.Answer
---@return mdstep.View
function M.open(float, answer)
  local _, width = columns_for(float.uri)
  add_keys(float, width - PADDING)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = 'mdstep-prompt'
  vim.b[buffer].mdstep_runbook = float.uri
  float.page:render(buffer)
  map_keys(buffer, float.keys, answer)

  local window = vim.api.nvim_open_win(buffer, true, {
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
  if float.first_line and vim.fn.line('w$') < vim.fn.line('$') then
    vim.cmd('normal! Gzb')
    local top = math.min(vim.fn.line('w0'), float.first_line)
    vim.fn.winrestview({ topline = top, lnum = float.first_line, skipcol = 0 })
    set_footer(window, float)
  end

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
