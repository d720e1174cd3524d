---@meta
-- Generated from server/lsp/protocol: UPDATE_GENERATED=1 cargo test --test lsp generated
-- A null arrives as nil.

---The result of every command. It comes at once, and the work goes on in the background.
---@class mdstep.Accepted
---@field output string # The URI of the runbook's output document.

---@class mdstep.Answered
---@field choice? integer
---@field text? string

---@class mdstep.Approve
---@field id integer
---@field uri string
---@field runbook string # The name of its file.
---@field title string # Such as "2. Install".
---@field prose string # Plain text, with a line for each paragraph and code in backticks.
---@field script string
---@field hash string
---@field language string # Of the script, such as "bash" or "python".
---@field risk mdstep.Risk
---@field findings mdstep.Reason[]
---@field forbidden? string # Why it cannot run as it is.
---@field details mdstep.Row[] # The folder, the target, and the like.
---@field replaces? string # The script that a repair would replace.
---@field diff? string # From that script to this one, unified.
---@field choices mdstep.Button[]
---@field more boolean # Whether the run has further steps.

---@class mdstep.Approved
---@field choice string
---@field hash string

---The one argument of every command.
---@class mdstep.Argument
---@field uri? string # The runbook, or its output document.
---@field step? string # A step's id. Without it, the step at `range`.
---@field range? lsp.Range # The cursor or the selection.
---@field hash? string # Of the text that was on offer. If that has changed, nothing runs.
---@field text? string # A command, task, URL or answer. It is asked for when absent.

---@class mdstep.Ask
---@field kind 'choose'|'line'|'edit'
---@field id integer
---@field uri? string
---@field title string
---@field detail? string # Plain text, perhaps several lines.
---@field diff? mdstep.Diff
---@field afterFailure boolean # It asks what to do about a step that failed, so the runbook should stay in view.
---@field guarded boolean # No single key may choose the first option: the user clicks it, or types "yes".
---@field options? string[]
---@field default? string
---@field secret? boolean
---@field text? string
---@field language? string

---@class mdstep.Button
---@field choice string # Such as "run", "edit", "skip" or "quit". mdstep/ask follows one that needs more.
---@field title string
---@field key string
---@field guarded boolean # No single key may choose it: the user clicks it, or types "yes".
---@field meaning? string # Present on the choices that belong behind "More".

---@class mdstep.Cursor
---@field uri? string # Without it, only what needs no runbook is listed.
---@field range? lsp.Range

---@class mdstep.Diff
---@field before string
---@field after string
---@field unified string

---@class mdstep.Dismiss
---@field id integer

---@class mdstep.Document
---@field uri string

---Secrets are masked. `before` is empty for a new file.
---@class mdstep.FileChange
---@field path string
---@field before string
---@field after string

---A shim sends this as `capabilities.experimental.mdstep`, and the server always answers with its own. When the versions differ, the server says so and treats the client as having no shim.
---@class mdstep.Handshake
---@field version integer

---`initializationOptions`, and `settings.mdstep` of workspace/didChangeConfiguration, which replaces them whole.
---@class mdstep.Options
---@field settings? table<string, any> # The user's own settings and API keys, by variable name. They are as strong as flags.
---@field workspaceSettings? table<string, any> # From files in the repository. They can only tighten.
---@field auditOnly? boolean # Restricted Mode: nothing runs, and no model is called.

---Keep the lines, which start empty, and apply the changes in order.
---@class mdstep.Output
---@field uri string
---@field output string
---@field changes mdstep.Splice[]

---@class mdstep.OutputLine
---@field uri string
---@field line integer

---@alias mdstep.Phase 'idle'|'running'|'passed'|'failed'|'interrupted'|'skipped'|'refused'|'unknown'

---@class mdstep.Reason
---@field rule string
---@field risk mdstep.Risk
---@field message string
---@field line integer # In the script.
---@field routine boolean # It tells little, so it belongs behind "More".

---@class mdstep.Rehearsed
---@field uri string
---@field files mdstep.FileChange[]

---@alias mdstep.Risk 'low'|'medium'|'high'|'blocked'

---@class mdstep.Row
---@field label string
---@field value string

---@class mdstep.ShowOutput
---@field uri string
---@field output string
---@field line? integer

---`lines.splice(start, remove, ...lines)`.
---@class mdstep.Splice
---@field start integer
---@field remove integer
---@field lines string[]

---@class mdstep.State
---@field uri string
---@field output string
---@field version? integer # Of the runbook.
---@field status string # Such as "Running 2/5: Install". Empty when the document has no steps.
---@field target string
---@field busy boolean
---@field asking boolean # An approval or a question is open.
---@field current? string # The id of the step that is running or waits for approval.
---@field waiting? mdstep.Waiting # A program waits for input: offer the terminal.
---@field steps mdstep.Step[]

---@class mdstep.Step
---@field id string
---@field number integer
---@field name string
---@field title string # Such as "2. Install".
---@field section? string
---@field command string # The first line of its script that is no comment.
---@field host? string # Null for the runbook's own target.
---@field line integer
---@field endLine integer
---@field risk mdstep.Risk
---@field state mdstep.Phase
---@field edited boolean # Since it ran.
---@field label string # Such as "failed with status 2 in 0.4 s". Empty when idle.

---@class mdstep.TerminalSize
---@field uri string
---@field rows integer
---@field columns integer

---@class mdstep.TerminalText
---@field uri string
---@field text string

---@alias mdstep.Waiting 'input'|'secret'
