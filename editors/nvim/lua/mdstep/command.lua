-- `:Mdstep`: its subcommands, their completion, and the palette.
local changes = require('mdstep.changes')
local client = require('mdstep.client')
local places = require('mdstep.place')
local prompt = require('mdstep.prompt')
local runbooks = require('mdstep.runbooks')
local steps = require('mdstep.steps')
local terminal = require('mdstep.terminal')
local ui = require('mdstep.ui')

local M = {}

---@alias mdstep.Action fun(place: mdstep.Place, text: string?)

---@class mdstep.Subcommand
---@field [1] mdstep.Action
---@field needs? 'cursor'|'runbook'|'latest' the cursor in a runbook; also its output; also the one that ran last
---@field text? boolean whether the rest of the line is its argument

---@param place mdstep.Place
---@param work fun(argument: mdstep.Argument)
local function with_argument(place, work)
  client.when_ready(function(server)
    work(
      vim.tbl_extend(
        'force',
        vim.empty_dict(),
        { uri = place.uri, range = places.range(place, server.offset_encoding) }
      )
    )
  end)
end

---@param name string a command of the server's, without its prefix
---@return mdstep.Action
local function send(name)
  return function(place, text)
    with_argument(place, function(argument)
      argument.text = text
      client.request(
        place.uri,
        'workspace/executeCommand',
        { command = 'mdstep.' .. name, arguments = { argument } }
      )
    end)
  end
end

---@type mdstep.Action
local function run(place)
  send(vim.deep_equal(place.from, place.to) and 'runStep' or 'runSelection')(place)
end

---Like `send`, but about the whole runbook, wherever the cursor is.
---@param name string
---@return mdstep.Action
local function send_for_all(name)
  return function(place)
    send(name)({ uri = place.uri, from = place.from, to = place.to })
  end
end

---@type mdstep.Action
local function open_terminal(place)
  client.when_ready(function()
    terminal.open(place.uri, client.notify)
  end)
end

---@type mdstep.Action
local function pick_step(place)
  steps.pick(place.uri)
end

---@param direction 1|-1
---@return mdstep.Action
local function move(direction)
  return function(place)
    runbooks.when_known(place.uri, function()
      steps.move(place.uri, direction)
    end)
  end
end

---@type mdstep.Action
local function run_and_advance(place)
  run(place)
  move(1)(place)
end

---@type mdstep.Action
local function go_to_source(place)
  client.request(place.uri, 'mdstep/source', { uri = place.uri, line = place.from[1] }, function(location)
    if location then
      steps.jump(location.uri, location.range.start.line)
    end
  end)
end

---@type table<string, mdstep.Subcommand>
local SUBCOMMANDS = {
  run = { run, needs = 'cursor' },
  advance = { run_and_advance, needs = 'cursor' },
  all = { send('runAll'), needs = 'runbook' },
  section = { send('runSection'), needs = 'cursor' },
  from = { send('runFrom'), needs = 'cursor' },
  selection = { send('runSelection'), needs = 'cursor' },
  command = { send('runCommand'), needs = 'runbook', text = true },
  resume = { send('resume'), needs = 'runbook' },
  rehearse = { send('rehearse'), needs = 'cursor' },
  ['rehearse-all'] = { send_for_all('rehearse'), needs = 'runbook' },
  changes = { changes.pick },
  target = { send('chooseTarget'), needs = 'runbook' },
  trust = { send('trust'), needs = 'runbook' },
  export = { send('exportRun'), needs = 'runbook' },
  record = { send('recordExpectation'), needs = 'cursor' },

  interrupt = { send('interrupt'), needs = 'latest' },
  cancel = { send('cancel'), needs = 'latest' },
  reset = { send('resetShell'), needs = 'runbook' },
  restore = { send('restoreShell'), needs = 'runbook' },
  sessions = { send('sessions') },
  stop = { send_for_all('stopBackground'), needs = 'runbook' },
  input = { send('sendInput'), needs = 'latest' },
  send = { send('sendBlock'), needs = 'cursor' },
  terminal = { open_terminal, needs = 'latest' },

  output = { send('showOutput'), needs = 'latest' },
  source = { go_to_source, needs = 'runbook' },
  steps = { pick_step, needs = 'latest' },
  next = { move(1), needs = 'cursor' },
  previous = { move(-1), needs = 'cursor' },
  prompt = { prompt.focus },
  restart = { client.restart },

  plan = { send('plan'), needs = 'cursor', text = true },
  new = { send('newRunbook'), text = true },
  cache = { send('openCachedPlan') },
  ask = { send('ask'), needs = 'runbook', text = true },
  explain = { send('explain'), needs = 'cursor' },
  repair = { send('repair'), needs = 'cursor' },
  refine = { send('refine'), needs = 'runbook' },
  solve = { send('solve'), needs = 'cursor', text = true },
}

---The first screen of the palette. The server lists what fits the moment first.
local PALETTE_LENGTH = 9

---@param place mdstep.Place
---@param actions { title: string, command: string?, arguments: any[]?, perform: mdstep.Action? }[]
local function offer(place, actions)
  vim.ui.select(actions, {
    prompt = 'mdstep',
    kind = 'mdstep.action',
    format_item = function(action)
      return action.title
    end,
  }, function(action)
    if action and action.perform then
      action.perform(place)
    elseif action then
      local params = { command = action.command, arguments = action.arguments }
      client.request(place.uri, 'workspace/executeCommand', params)
    end
  end)
end

---Offers what the server says can be done here, and this plugin's own views.
---@param place mdstep.Place
local function open_palette(place)
  with_argument(place, function(argument)
    client.request(place.uri, 'mdstep/actions', argument, function(actions)
      local state = runbooks.get(place.uri)
      if state and #state.steps > 0 then
        table.insert(actions, math.min(#actions + 1, 6), { title = 'Go to a step', perform = pick_step })
        local terminal_place = state.waiting and 1 or state.busy and 2 or #actions + 1
        table.insert(actions, terminal_place, { title = 'Open the terminal', perform = open_terminal })
      end
      if prompt.is_waiting() then
        table.insert(actions, 1, { title = 'Go to the waiting prompt', perform = prompt.focus })
      end
      local rest = vim.list_slice(actions, PALETTE_LENGTH)
      if #rest > 1 then
        actions = vim.list_slice(actions, 1, PALETTE_LENGTH - 1)
        actions[PALETTE_LENGTH] = {
          title = 'More…',
          perform = function()
            offer(place, rest)
          end,
        }
      end
      offer(place, actions)
    end)
  end)
end

---@param call vim.api.keyset.create_user_command.command_args
function M.dispatch(call)
  local place = places.of(call)
  local name, text = call.args:match('^(%S+)%s*(.*)$')
  if not name then
    return open_palette(place)
  end
  local subcommand = SUBCOMMANDS[name]
  if not subcommand then
    return ui.warn(('there is no subcommand "%s". See :help :Mdstep.'):format(name))
  elseif text ~= '' and not subcommand.text then
    return ui.warn(('"%s" takes no argument.'):format(name))
  end
  if subcommand.needs == 'latest' then
    place.uri = place.uri or runbooks.latest
  end
  if subcommand.needs and not place.uri or subcommand.needs == 'cursor' and not place.buffer then
    local unnamed = vim.api.nvim_buf_get_name(0) == '' and vim.bo.filetype == 'markdown'
    return ui.warn(unnamed and 'save this buffer first.' or ('use "%s" in a Markdown file.'):format(name))
  end
  subcommand[1](place, text ~= '' and text or nil)
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  if line:match('Md%a*%s+%S+%s') then
    return {}
  end
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, vim.tbl_keys(SUBCOMMANDS))
  table.sort(names)
  return names
end

return M
