// All that the package's entry points need. It is built as one file, which they load on first use.
export { connect } from "./connect.js";
export { recordingOptions } from "./recording-options.js";
export { openTape } from "./tape.js";
export { folderOf } from "./test-folder.js";
