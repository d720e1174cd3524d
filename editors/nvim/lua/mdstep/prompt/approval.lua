-- The approval window: what would run, where, and at what risk.
local Page = require('mdstep.prompt.page')
local float = require('mdstep.prompt.float')
local ui = require('mdstep.ui')

local M = {}

local SYNTAXES =
  { python = 'python', node = 'javascript', javascript = 'javascript', ruby = 'ruby', sql = 'sql' }

---@param page mdstep.Page
---@param request mdstep.Approve
local function add_script(page, request)
  local groups = {}
  for _, finding in ipairs(request.findings) do
    if finding.risk == 'high' or finding.risk == 'blocked' then
      groups[finding.line] = ui.RISK_GROUPS[finding.risk]
    end
  end
  local format = '%' .. #tostring(#ui.lines(request.script)) .. 'd │ '
  page:code(request.script, SYNTAXES[request.language] or 'sh', function(line)
    return { format:format(line + 1), groups[line] or 'LineNr' }
  end)
end

---@param page mdstep.Page
---@param request mdstep.Approve
local function add_findings(page, request)
  local telling = vim.tbl_filter(function(finding)
    return not finding.routine
  end, request.findings)
  for _, finding in ipairs(telling) do
    page:line({
      { ('%s, line %d: '):format(finding.risk, finding.line + 1), ui.RISK_GROUPS[finding.risk] },
      { finding.message },
      { (' (%s)'):format(finding.rule), 'MdstepMuted' },
    })
  end
  if #telling > 0 then
    page:line({})
  end
  if request.forbidden then
    -- A blocked step's reason is among its findings.
    local reason = request.risk == 'blocked' and '.' or ': ' .. request.forbidden
    page:paragraph('This cannot run' .. reason, 'MdstepFailed')
  end
end

---@param page mdstep.Page
---@param details mdstep.Row[]
local function add_details(page, details)
  local width = vim.iter(details):fold(0, function(widest, detail)
    return math.max(widest, #detail.label)
  end)
  for _, detail in ipairs(details) do
    page:line({ { detail.label .. (' '):rep(width + 2 - #detail.label), 'MdstepMuted' }, { detail.value } })
  end
  page:line({})
end

---@param request mdstep.Approve
---@param answer mdstep.Answer
---@return mdstep.View
function M.open(request, answer)
  local page = Page.new()
  add_details(page, request.details)
  page:paragraph(request.prose, 'MdstepMuted')
  local first_line = #page.lines + 1
  add_script(page, request)
  if request.diff then
    page:line({ { 'Changes', 'Title' } })
    page:code(request.diff, 'diff')
  end
  add_findings(page, request)

  local keys = vim.tbl_map(function(choice)
    return {
      key = choice.key,
      title = choice.title,
      result = { choice = choice.choice, hash = request.hash },
      default = choice.choice == 'run' and not choice.guarded,
      guarded = choice.guarded,
      meaning = choice.meaning,
    }
  end, request.choices)
  local asides = vim
    .iter(request.findings)
    :filter(function(finding)
      return finding.routine
    end)
    :map(function(finding)
      return finding.message
    end)
    :totable()
  local risk = request.risk == 'blocked' and ' blocked ' or (' %s risk '):format(request.risk)
  local title = {
    { risk, ui.RISK_GROUPS[request.risk] },
    { ('· %s '):format(request.title), 'FloatTitle' },
    { ('· %s '):format(request.runbook), 'MdstepMuted' },
  }
  return float.open(
    { uri = request.uri, title = title, page = page, keys = keys, first_line = first_line, asides = asides },
    answer
  )
end

return M
