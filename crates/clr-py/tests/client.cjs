// The official Node client against the `clr serve` at the URL in the argument.
const assert = require("node:assert/strict");
const OpenAI = require("openai");

const client = new OpenAI({ baseURL: process.argv[2], apiKey: "none" });
const chat = client.chat.completions;
const ask = { model: "toy", messages: [{ role: "user", content: "How is it?" }] };
const schema = { type: "object", properties: { city: { type: "string" } } };
const response_format = { type: "json_schema", json_schema: { name: "place", strict: true, schema } };
const tools = [{ type: "function", function: { name: "weather", strict: true, parameters: schema } }];

async function main() {
  const reply = await chat.create(ask);
  assert.deepEqual([reply.choices[0].message.content, reply.clr.answer], ["positive", "positive"]);
  assert.deepEqual((await chat.parse({ ...ask, response_format })).choices[0].message.parsed, { city: "Paris" });

  const label = await chat.stream({ ...ask, stream_options: { include_usage: true } }).finalChatCompletion();
  assert.ok(label.choices[0].message.content === "positive" && label.usage.total_tokens === 15);
  const called = await chat.stream({ ...ask, tools }).finalChatCompletion();
  assert.deepEqual(called.choices[0].message.tool_calls[0].function.parsed_arguments, { city: "Paris" });

  assert.equal((await client.models.retrieve("toy")).id, "toy");
  for (const stream of [false, true]) {
    const failing = chat.create({ model: "toy", messages: [{ role: "user", content: "fail" }], stream });
    await assert.rejects(failing, { status: 400, code: "context_length_exceeded" });
  }
}

main();
