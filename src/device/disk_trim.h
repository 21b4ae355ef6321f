#pragma once

/* Keeps the cache in an open folder to its limit, and removes drafts whose writers have died. */
void trim_cache(int folder);
