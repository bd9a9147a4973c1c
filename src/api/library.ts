// All that the package's entry points need. It is built as one file, which they load on first use.
export { connect } from "./connect.js";
export { openRunnerServer, openTestScope } from "./runner-server.js";
export { openTape } from "./tape.js";
