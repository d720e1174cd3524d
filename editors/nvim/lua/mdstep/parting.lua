-- Tells someone who quits during a run that it goes on, and how to return.
local runbooks = require('mdstep.runbooks')

local M = {}

local LEAVE_SCREEN, ENTER_SCREEN = '\27[?1049l', '\27[?1049h'

function M.say()
  local lines = vim.tbl_map(function(state)
    local file = vim.fn.fnamemodify(vim.uri_to_fname(state.uri), ':~:.'):gsub('%c', '?')
    return ('mdstep: the run of %s goes on. Open it again, or run: mdstep attach\r\n'):format(file)
  end, runbooks.busy())
  local ui = vim.api.nvim_list_uis()[1]
  if #lines > 0 then
    -- Neovim's own screen is about to be wiped, so this goes on the one behind it.
    local on_terminal = ui and ui.stdout_tty
    local stderr = io.stderr
    stderr:write(on_terminal and LEAVE_SCREEN or '', table.concat(lines), on_terminal and ENTER_SCREEN or '')
  end
end

return M
