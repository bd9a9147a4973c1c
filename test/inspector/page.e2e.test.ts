// One test file, so that they all share one browser.
import "./page/access.js";
import "./page/answers.js";
import "./page/cassettes.js";
import "./page/controls.js";
import "./page/conversations.js";
import "./page/corpus.js";
import "./page/lists.js";
import "./page/looks.js";
import "./page/misses.js";
import "./page/requests.js";
import "./page/sockets.js";
