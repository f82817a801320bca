#include "cli/html_parts.h"

#include "base/text.h"

#include <math.h>

void ck_html_wrap(FILE *stream, const char *before, const char *text, const char *after)
{
    g_autofree char *printable = ck_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    fprintf(stream, "%s%s%s", before, escaped, after);
}

double ck_html_percent(double value, double whole)
{
    return isfinite(value) && value > 0 && whole > 0 ? value / whole * 100 : 0;
}

const char ck_html_style[] =
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2029;--faint:#626c7c;"
    "--line:#e1e4ea;--hover:#f0f3f9;--accent:#3566cf;--good:#157a45;--warn:#96600a;--bad:#c2303a;"
    "--mono:ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#11141a;--card:#1a1e26;--ink:#e4e8ef;"
    "--faint:#96a0b1;--line:#2b313d;--hover:#232935;--accent:#7ea6ff;--good:#55cc8c;"
    "--warn:#e8b34f;--bad:#ff7f86}}\n"
    ".c0{--c:#3f6fd8}.c1{--c:#c4621a}.c2{--c:#17857b}.c3{--c:#8a5bd0}.c4{--c:#c4457f}"
    ".c5{--c:#5f8420}.c6{--c:#2481ad}.c7{--c:#97741a}.rest{--c:#6d7685}\n"
    "*{box-sizing:border-box;print-color-adjust:exact}\n"
    "body{margin:0 auto;max-width:1180px;padding:32px 20px 64px;background:var(--page);"
    "color:var(--ink);font:14px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{font-size:26px;line-height:1.25;letter-spacing:-.02em;margin:0 0 14px}\n"
    "h2{font-size:17px;margin:36px 0 10px}p{margin:8px 0}\n"
    "nav{display:flex;flex-wrap:wrap;gap:6px;margin-bottom:18px}\n"
    "nav a{color:var(--accent);text-decoration:none;font-size:12px;padding:2px 10px;"
    "border:1px solid var(--line);border-radius:12px;background:var(--card)}\n"
    ".good{color:var(--good)}.warn{color:var(--warn)}.bad{color:var(--bad)}"
    ".faint{color:var(--faint)}\n"
    "figure,.rows,dl>div{background:var(--card);border:1px solid var(--line);border-radius:8px}\n"
    "dl{display:flex;flex-wrap:wrap;gap:8px;margin:12px 0}dl>div{flex:1 1 auto;padding:9px 14px}\n"
    "dt{color:var(--faint);font-size:12px}dd{margin:0;font-size:15px;font-weight:600}\n"
    "summary{color:var(--accent);cursor:pointer}\n"
    ".rows{overflow-x:auto;margin:10px 0}\n"
    "pre{padding:10px 14px;font:12.5px/18px var(--mono)}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:5px 12px;text-align:left;vertical-align:top;overflow-wrap:break-word}\n"
    "th{color:var(--faint);font-size:12px;padding-block:8px;white-space:nowrap;cursor:pointer}\n"
    "th[aria-sort=ascending]:after{content:' \\2191'}"
    "th[aria-sort=descending]:after{content:' \\2193'}\n"
    "td{border-top:1px solid var(--line)}tbody tr:hover{background:var(--hover)}\n"
    "td.long{overflow-wrap:anywhere;min-width:16em}\n"
    ".number{text-align:right;white-space:nowrap}\n"
    "td.name{width:50%;min-width:16em;max-width:0}\n"
    "td.name,.label,.tile b{font:12.5px/21px var(--mono)}\n"
    "td.name,.label,.tile>*{overflow:hidden;text-overflow:ellipsis;white-space:nowrap}\n"
    "td.name:focus{white-space:normal;overflow-wrap:anywhere;outline:0}\n"
    ".meter{display:inline-block;width:72px;height:8px;margin-left:8px;border-radius:2px;"
    "background:linear-gradient(90deg,var(--accent) var(--w),var(--line) 0)}\n"
    "figure{margin:10px 0;padding:14px}\n"
    "figcaption{color:var(--faint);font-size:12px;margin-top:8px}\n"
    ".legend{display:flex;flex-wrap:wrap;gap:2px 16px;font-size:12px;margin-bottom:10px}\n"
    ".legend span:before{content:'';display:inline-block;width:10px;height:10px;margin-right:6px;"
    "border-radius:2px;background:var(--c)}\n"
    ".bars{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:7px 14px;"
    "align-items:center}\n"
    ".bar{display:flex;align-items:center;margin:1px 0;padding-right:7em;font-size:12px;"
    "white-space:nowrap}\n"
    ".bar i{flex:none;height:15px;margin-right:6px;border-radius:2px;background:var(--c)}\n"
    ".stack{display:flex;height:28px;min-width:0}\n"
    ".stack i{background:var(--c);color:#fff;font:12px/28px system-ui,sans-serif;"
    "text-align:center;white-space:nowrap;box-shadow:inset -1px 0 var(--card)}\n"
    ".plot{display:flex;gap:10px;height:200px;margin:6px 0 12px}\n"
    ".axis{display:flex;flex-direction:column;justify-content:space-between;margin:-9px 0;"
    "color:var(--faint);font-size:12px;white-space:nowrap}\n"
    ".points{position:relative;flex:1;border-block:1px solid var(--line)}\n"
    ".points i{position:absolute;width:10px;height:10px;margin:-5px;border-radius:50%;"
    "background:var(--c)}\n"
    ".map{position:relative;aspect-ratio:12/5;min-height:300px;width:100%}\n"
    ".tile{position:absolute;background:var(--c);color:#fff;outline:1px solid var(--card)}\n"
    ".tile,.stack i{container-type:size;overflow:hidden}\n"
    ".tile>*{display:block;margin:0 6px;font-size:12px}.tile b{margin-top:3px;font-weight:600}\n"
    ".tile:hover,.stack i:hover{filter:brightness(1.15)}\n"
    "@container(max-width:48px) or (max-height:22px){.tile>*,.stack span{display:none}}\n"
    "@container(min-height:76px){.tile b{white-space:normal;line-height:16px;max-height:48px;"
    "margin-top:6px}}\n"
    "@container(max-height:42px){.tile span{display:none}}\n";

/* Sorts a table by the column whose title is clicked, and shows a focused name in full. */
const char ck_html_script[] =
    "for(const th of document.querySelectorAll('th'))th.onclick=()=>{\n"
    "const body=th.closest('table').tBodies[0],numeric=th.classList.contains('number'),\n"
    "up=th.ariaSort?th.ariaSort!='ascending':!numeric,sign=up?1:-1,\n"
    "order=(a,b)=>!numeric?sign*a.textContent.localeCompare(b.textContent,'en',{numeric:true}):\n"
    "sign*(a.dataset.v-b.dataset.v)||!a.dataset.v-!b.dataset.v;\n"
    "for(const other of th.parentNode.cells)other.ariaSort=null;\n"
    "th.ariaSort=up?'ascending':'descending';\n"
    "[...body.rows].sort((a,b)=>order(a.cells[th.cellIndex],b.cells[th.cellIndex]))\n"
    ".forEach(row=>body.append(row))};\n"
    "for(const td of document.querySelectorAll('td.name')){const short=td.textContent;\n"
    "td.onfocus=()=>{td.textContent=td.title};\n"
    "td.onblur=()=>{if(document.hasFocus())td.textContent=short}}\n";
