-- A terminal buffer on the runbook's own PTY, for passwords, menus and full-screen programs.
local attention = require('mdstep.attention')
local runbooks = require('mdstep.runbooks')
local ui = require('mdstep.ui')

local M = {}

local HEIGHT = 14

---@alias mdstep.Notify fun(method: string, params: table)

---@type table<string, { buffer: integer, channel: integer }>
local terminals = {}

---@param uri string
---@param buffer integer
---@param notify mdstep.Notify
local function connect(uri, buffer, notify)
  terminals[uri] = {
    buffer = buffer,
    channel = vim.api.nvim_open_term(buffer, {
      force_crlf = false,
      on_input = function(_, _, _, text)
        notify('mdstep/terminalInput', { uri = uri, text = text })
      end,
    }),
  }
  local function send_size()
    local window = ui.window_of(buffer)
    if window then
      local rows, columns = vim.fn.winheight(window), vim.fn.winwidth(window)
      notify('mdstep/terminalAttach', { uri = uri, rows = rows, columns = columns })
    end
  end
  local resizing = vim.api.nvim_create_autocmd('WinResized', { callback = send_size })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buffer,
    callback = function()
      terminals[uri] = nil
      vim.api.nvim_del_autocmd(resizing)
      notify('mdstep/terminalDetach', { uri = uri })
    end,
  })
  send_size()
end

---@param uri string
---@param notify mdstep.Notify
function M.open(uri, notify)
  local buffer = terminals[uri] and terminals[uri].buffer or vim.api.nvim_create_buf(false, true)
  local window = ui.window_of(buffer)
    or vim.api.nvim_open_win(buffer, false, { split = 'below', win = -1, height = HEIGHT })
  vim.api.nvim_set_current_win(window)
  ui.set_options(window, {
    number = false,
    relativenumber = false,
    signcolumn = 'no',
    foldcolumn = '0',
    statusline = " Terminal  %<%{v:lua.require'mdstep'.statusline()}  %=CTRL-\\ CTRL-N, then q, closes ",
  })
  if not terminals[uri] then
    vim.b[buffer].mdstep_runbook = uri
    vim.api.nvim_buf_set_name(buffer, 'mdstep-terminal://' .. vim.uri_to_fname(uri))
    connect(uri, buffer, notify)
    vim.bo[buffer].bufhidden = 'wipe'
    ui.map(buffer, 'q', 'Close the terminal', '<Cmd>close<CR>')
  end
  vim.cmd.startinsert()
end

---When a program starts to wait. Whoever sees a password prompt types, and that must not go into the runbook.
---@param state mdstep.State
---@param before mdstep.State?
function M.offer(state, before)
  local buffer = terminals[state.uri] and terminals[state.uri].buffer
  if not state.waiting or state.waiting == (before and before.waiting) then
    return
  end
  local window = ui.window_of(buffer)
  local is_in_runbook = runbooks.uri_of(0) == state.uri and vim.startswith(vim.fn.mode(), 'n')
  if window and (attention.is_invited() or is_in_runbook and state.waiting == 'secret') then
    vim.api.nvim_set_current_win(window)
    vim.cmd.startinsert()
  elseif buffer ~= vim.api.nvim_get_current_buf() then
    ui.info(('%s. Use :Mdstep input or :Mdstep terminal.'):format(runbooks.waiting(state)))
  end
end

---@param params mdstep.TerminalText
function M.write(params)
  local terminal = terminals[params.uri]
  if terminal then
    vim.api.nvim_chan_send(terminal.channel, params.text)
  end
end

function M.close_all()
  for _, terminal in pairs(terminals) do
    vim.api.nvim_buf_delete(terminal.buffer, { force = true })
  end
end

return M
