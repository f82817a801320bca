#include "cli/json/doctor.h"

#include "format/json.h"

void ck_json_print_doctor(const CkDoctor *doctor)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    CkJson *checks = ck_json_add_array(json, "checks");
    for (guint i = 0; i < doctor->findings->len; i++) {
        const CkFinding *finding = doctor->findings->pdata[i];
        CkJson *check = ck_json_add_object(checks, NULL);
        ck_json_add_string(check, "place", finding->inside ? "container" : "host");
        ck_json_add_string(check, "name", finding->name);
        ck_json_add_string(check, "status", ck_doctor_health_name(finding->health));
        ck_json_add_string(check, "message", finding->message);
        ck_json_add_string(check, "fix", finding->fix);
    }
    ck_json_add_bool(json, "healthy", ck_doctor_is_healthy(doctor));
    ck_json_print(json);
}
