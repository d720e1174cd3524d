-- Moving between a runbook's steps.
local attention = require('mdstep.attention')
local marks = require('mdstep.marks')
local runbooks = require('mdstep.runbooks')
local ui = require('mdstep.ui')

local M = {}

---Focuses the runbook, with the cursor on a line that starts at 0.
---@param uri string
---@param line integer
function M.jump(uri, line)
  local buffer = vim.uri_to_bufnr(uri)
  vim.cmd("normal! m'")
  vim.api.nvim_set_current_win(
    ui.window_of(buffer) or vim.api.nvim_open_win(buffer, false, { split = 'left' })
  )
  vim.fn.cursor(line + 1, 1)
  vim.cmd('normal! zv')
end

---Moves to the script of the next step or the previous one, if there is one.
---@param uri string
---@param direction 1|-1
function M.move(uri, direction)
  local line = vim.fn.line('.') - 1
  local steps = vim.iter(runbooks.steps(uri))
  ---@type mdstep.Step?
  local step = (direction == 1 and steps or steps:rev()):find(function(other)
    return direction == 1 and other.line > line or direction == -1 and other.endLine < line
  end)
  if step then
    M.jump(uri, step.line + 1)
  end
end

---Brings the step that the run has reached into view, unless the user is at work in that window.
---@param state mdstep.State
---@param before mdstep.State?
function M.follow(state, before)
  local window = ui.window_of(runbooks.buffer_of(state.uri))
  ---@type mdstep.Step?
  local step = vim.iter(state.steps):find(function(other)
    return other.id == state.current
  end)
  if not window or not step or before and before.current == state.current then
    return
  end
  local is_in_view = vim.fn.line('w0', window) <= step.line + 1 and step.endLine < vim.fn.line('w$', window)
  local is_free = window ~= vim.api.nvim_get_current_win() or attention.is_invited()
  if is_free and not is_in_view then
    vim.api.nvim_win_call(window, function()
      vim.fn.cursor(step.line + 2, 1)
      vim.cmd('normal! zvzz')
    end)
  end
end

---@param uri string
function M.pick(uri)
  local steps = runbooks.steps(uri)
  if #steps == 0 then
    return ui.info('this document has no steps.')
  end
  vim.ui.select(steps, {
    prompt = 'Go to step',
    kind = 'mdstep.step',
    format_item = function(step)
      local outcome = step.label ~= '' and ', ' .. step.label or ''
      local name = ('%s %s (%s%s)'):format(marks.look(step).sign, step.name, marks.risk(step), outcome)
      return ('%s  %s$ %s'):format(name, step.host or '', step.command)
    end,
  }, function(step)
    if step then
      M.jump(uri, step.line + 1)
    end
  end)
end

return M
