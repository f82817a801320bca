/* Template names within a sentence, such as a compiler's. */
#pragma once

/* `text` with each long one shortened, together, as ck_names_shorten does. The caller frees it. */
char *ck_names_shorten_in_text(const char *text);
