-- A loopback server that answers as OpenAI does, with the given replies in turn.

---@param client uv.uv_tcp_t
---@param request string
---@param replies table[]
local function respond(client, request, replies)
  local status, body = '404 Not Found', '{}'
  if request:match('^POST %S*/chat/completions') then
    local message = { content = vim.json.encode(table.remove(replies, 1)) }
    status, body = '200 OK', vim.json.encode({ choices = { { message = message, finish_reason = 'stop' } } })
  end
  local head =
    'HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n'
  client:write(head:format(status, #body) .. body, function()
    client:close()
  end)
end

---@param replies table[]
---@return string url
return function(replies)
  local server = assert(vim.uv.new_tcp())
  server:bind('127.0.0.1', 0)
  server:listen(8, function()
    local client, request = assert(vim.uv.new_tcp()), ''
    server:accept(client)
    client:read_start(function(_, chunk)
      request = request .. (chunk or '')
      local head, body = request:match('^(.-)\r\n\r\n(.*)$')
      if head and #body >= tonumber(head:lower():match('content%-length: (%d+)') or 0) then
        client:read_stop()
        respond(client, request, replies)
      end
    end)
  end)
  return ('http://127.0.0.1:%d'):format(server:getsockname().port)
end
