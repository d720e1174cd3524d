-- Moving between a runbook's steps.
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
      return ('%s %s (%s%s)'):format(marks.look(step).sign, step.name, marks.risk(step), outcome)
    end,
  }, function(step)
    if step then
      M.jump(uri, step.line + 1)
    end
  end)
end

return M
