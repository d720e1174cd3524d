-- Each step's state, in the gutter and after its opening fence.
local config = require('mdstep.config')
local runbooks = require('mdstep.runbooks')
local ui = require('mdstep.ui')

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace('mdstep.marks')

---@type table<string, { sign: string, group: string }>
local LOOKS = {
  idle = { sign = '▷', group = 'MdstepMuted' },
  running = { sign = '●', group = 'MdstepRunning' },
  passed = { sign = '✓', group = 'MdstepPassed' },
  failed = { sign = '✗', group = 'MdstepFailed' },
  skipped = { sign = '–', group = 'MdstepMuted' },
  interrupted = { sign = '■', group = 'MdstepWaiting' },
  refused = { sign = '⊘', group = 'MdstepFailed' },
  unknown = { sign = '?', group = 'MdstepWaiting' },
}

---@param step mdstep.Step
---@return { sign: string, group: string }
function M.look(step)
  local look = LOOKS[step.state] or LOOKS.unknown
  return step.edited and { sign = look.sign, group = 'MdstepMuted' } or look
end

---@param step mdstep.Step
---@return string
function M.risk(step)
  return step.risk == 'blocked' and 'blocked' or step.risk .. ' risk'
end

---@param step mdstep.Step
---@param state mdstep.State
---@return [string, string][]
local function label(step, state)
  local alarming = step.risk == 'high' or step.risk == 'blocked'
  local waiting = step.state == 'running' and runbooks.waiting(state)
  local chunks = { { (' step %d · '):format(step.number), 'MdstepMuted' } }
  -- The state comes first, as a narrow window cuts the label short.
  if waiting or step.label ~= '' then
    table.insert(chunks, { waiting or step.label, waiting and 'MdstepWaiting' or M.look(step).group })
    table.insert(chunks, { ' · ', 'MdstepMuted' })
  end
  table.insert(chunks, { M.risk(step), alarming and ui.RISK_GROUPS[step.risk] or 'MdstepMuted' })
  return chunks
end

---@param state mdstep.State
function M.draw(state)
  local buffer = runbooks.buffer_of(state.uri)
  if not buffer then
    return
  end
  local options = config.get()
  local window = ui.window_of(buffer)
  -- At this level Neovim hides the fence's whole line, with any mark on it.
  local offset = window and vim.wo[window].conceallevel >= 2 and 1 or 0
  vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  for _, step in ipairs(state.steps) do
    local look = M.look(step)
    vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, step.line + offset, 0, {
      sign_text = options.signs and look.sign or nil,
      sign_hl_group = look.group,
      virt_text = options.labels and label(step, state) or nil,
      hl_mode = 'combine',
      priority = 9, -- Below diagnostics.
      strict = false,
    })
  end
end

function M.clear()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  end
end

return M
