const talkback = require("talkback");

const [path, port] = process.argv.slice(2);
const options = {
  host: "http://127.0.0.1:1",
  record: "DISABLED",
  allowHeaders: [],
  silent: true,
  summary: false,
};
talkback({ ...options, path, port: Number(port) }).start();
