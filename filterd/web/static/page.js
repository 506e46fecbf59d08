// Every view works without scripts. They add keys, reading and judging in place, and progress.

import "./articles.js";
import "./forms.js";
import "./gestures.js";
import "./judging.js";
import "./keys.js";
import "./place.js";
import "./preview.js";
