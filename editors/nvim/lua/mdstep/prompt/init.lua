-- The server's approvals and questions, shown one at a time.
local attention = require('mdstep.attention')
local ui = require('mdstep.ui')

local M = {}

---An open prompt. Closing it gives no answer.
---@class mdstep.View
---@field window? integer
---@field enter? fun() what going to it does, in place of focusing its window
---@field close? fun()

---@alias mdstep.Answer fun(result: table?)

---@class mdstep.Prompt
---@field id integer
---@field open fun(answer: mdstep.Answer): mdstep.View
---@field answer mdstep.Answer
---@field view? mdstep.View

---@type mdstep.Prompt[]
local queue = {}

---Keys meant for a buffer, a terminal or the command line must never answer a prompt.
---@return boolean
local function user_is_typing()
  return not vim.list_contains({ 'n', 'nt' }, vim.fn.mode(1)) or vim.fn.getcmdwintype() ~= ''
end

local function show_first()
  local prompt = queue[1]
  if not prompt or prompt.view then
    return
  end
  if user_is_typing() then
    vim.api.nvim_create_autocmd({ 'ModeChanged', 'CmdwinLeave' }, {
      group = vim.api.nvim_create_augroup('mdstep.prompt', {}),
      callback = vim.schedule_wrap(show_first),
      once = true,
    })
    return
  end
  prompt.view = {} -- Opening may block, as `input()` does.
  local opened, view = pcall(prompt.open, prompt.answer)
  if opened then
    prompt.view = view
    if view.window and view.window ~= vim.api.nvim_get_current_win() then
      ui.info('a prompt is waiting. Go to it with :Mdstep prompt.')
    end
  else
    prompt.answer(nil)
    ui.warn('could not show the prompt: ' .. tostring(view))
  end
end

---Suspends the request's coroutine until the prompt is answered or closed.
---@param params mdstep.Approve|mdstep.Ask
---@param open fun(params: any, answer: mdstep.Answer): mdstep.View
---@return table|vim.NIL
local function await(params, open)
  local request = coroutine.running()
  ---@type mdstep.Prompt
  local prompt
  prompt = {
    id = params.id,
    open = function(answer)
      return open(params, function(result)
        attention.invite()
        answer(result)
      end)
    end,
    answer = function(result)
      if not vim.list_contains(queue, prompt) then
        return
      end
      queue = vim.tbl_filter(function(other)
        return other ~= prompt
      end, queue)
      if prompt.view and prompt.view.close then
        prompt.view.close()
      end
      coroutine.resume(request, result or vim.NIL)
      vim.schedule(show_first)
    end,
  }
  table.insert(queue, prompt)
  vim.schedule(function()
    show_first()
    if queue[1] == prompt and not prompt.view then
      ui.info('a question is waiting. It opens in Normal mode.')
    elseif queue[2] then
      ui.info('another question comes first. See :Mdstep prompt.')
    end
  end)
  return coroutine.yield()
end

---@param params mdstep.Approve
function M.approve(params)
  return await(params, require('mdstep.prompt.approval').open)
end

---@param params mdstep.Ask
function M.ask(params)
  return await(params, require('mdstep.prompt.question').open)
end

---@param params mdstep.Dismiss
function M.dismiss(params)
  for _, prompt in ipairs(queue) do
    if prompt.id == params.id then
      prompt.answer(nil)
    end
  end
end

function M.dismiss_all()
  while queue[1] do
    queue[1].answer(nil)
  end
end

---@return boolean
function M.is_waiting()
  return queue[1] ~= nil
end

---Goes to the open prompt.
function M.focus()
  local view = queue[1] and queue[1].view or {}
  if view.enter then
    view.enter()
  elseif view.window then
    vim.api.nvim_set_current_win(view.window)
  else
    ui.info('no question is waiting.')
  end
end

return M
