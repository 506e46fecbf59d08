// Every view works without scripts. They add keys, reading and judging in place, and progress.

import "./forms.js";
import "./judging.js";
import "./keys.js";
import "./place.js";
import "./preview.js";
