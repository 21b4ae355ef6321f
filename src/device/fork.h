#pragma once

/* Whether this process came from a fork with no exec, and so lacks its parent's threads. */
bool is_forked_child(void);
