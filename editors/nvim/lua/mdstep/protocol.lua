---@meta
-- The messages of docs/protocol.md. Lines start at 0, and a null arrives as nil.

---@alias mdstep.Risk 'low'|'medium'|'high'|'blocked'

---@class mdstep.Argument
---@field uri? string
---@field step? string
---@field range? lsp.Range
---@field text? string

---@class mdstep.Step
---@field id string
---@field number integer
---@field title string
---@field name string
---@field line integer
---@field endLine integer
---@field risk mdstep.Risk
---@field state 'idle'|'running'|'passed'|'failed'|'skipped'|'refused'|'unknown'
---@field edited boolean
---@field label string

---@class mdstep.State
---@field uri string
---@field output string
---@field status string
---@field target string
---@field busy boolean
---@field waiting? 'input'|'secret'
---@field steps mdstep.Step[]

---@class mdstep.Approve
---@field id integer
---@field uri string
---@field title string
---@field prose string
---@field script string
---@field language? string
---@field hash string
---@field risk mdstep.Risk
---@field findings { rule: string, risk: mdstep.Risk, message: string, line: integer }[]
---@field forbidden? string
---@field details { label: string, value: string }[]
---@field diff? string
---@field choices { choice: string, title: string, key: string }[]

---@class mdstep.Ask
---@field id integer
---@field uri? string
---@field title string
---@field detail? string
---@field diff? { unified: string }
---@field kind 'choose'|'line'|'edit'
---@field options? string[]
---@field default? string
---@field secret? boolean
---@field text? string
---@field language? string

---@class mdstep.Change
---@field start integer
---@field remove integer
---@field lines string[]

---@class mdstep.Output
---@field uri string
---@field output string
---@field changes mdstep.Change[]

---@class mdstep.ShowOutput
---@field uri string
---@field output string
---@field line? integer
