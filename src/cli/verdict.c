#include "cli/verdict.h"

const char *const ck_side_titles[2] = {"Before", "After"};

CkTone ck_verdict_tone(CkVerdict verdict)
{
    static const CkTone tones[] = {
        [CK_VERDICT_FASTER] = CK_TONE_GOOD,
        [CK_VERDICT_SLOWER] = CK_TONE_BAD,
        [CK_VERDICT_SAME] = CK_TONE_PLAIN,
        [CK_VERDICT_UNSURE] = CK_TONE_WARN,
    };
    return tones[verdict];
}
