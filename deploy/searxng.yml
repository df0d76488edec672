# Only ibid can reach this SearXNG, so its limiter is off. JSON is off unless it is listed.
use_default_settings: true
server:
  limiter: false
search:
  formats: [html, json]
