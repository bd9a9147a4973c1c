const talkback = require("talkback");

const [path, port, upstream] = process.argv.slice(2);
const options = {
  host: upstream ?? "http://127.0.0.1:1",
  record: upstream ? "NEW" : "DISABLED",
  allowHeaders: [],
  silent: true,
  summary: false,
};
talkback({ ...options, path, port: Number(port) }).start();
