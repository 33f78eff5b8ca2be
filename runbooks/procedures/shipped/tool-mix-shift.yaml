title: Shift in the mix of tools
summary: Agents are using different tools from usual. Alone this proves little, so look for a plain reason first.
signals: [tool_mix]
steps:
  - title: See who makes the extra calls
    check: alert
    text: One session is a loop or an abuse. One tenant is a new workload. Everyone at once is a change of prompt or model.
  - title: Look for a change
    check: {type: tool_call}
    hours_before: 6
    text: Compare `prompt` and `policy` before and after the shift, and ask whether the model was changed. Agents also turn to another tool when their usual one fails or is disabled.
  - title: Throttle the tool if it is doing harm
    action: {kind: throttle_calls, target: $tool, limit: 30}
    text: Use this when the calls cost money or load something behind the tool.
  - title: Roll back the prompt, or accept the mix
    text: A prompt can be rolled back alone from its fleet's page under [Policies](/policies). If the shift was meant, resolve as *expected*.
