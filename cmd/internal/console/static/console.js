// The console's scripts, each with one job. The server renders all pages, and no script builds HTML from text.

import "./forms.js";
import "./keys.js";
import "./typing.js";
import "./editor.js";
import "./clock.js";
import "./live.js";
