#pragma once

#include <string_view>

namespace dojo::report {

inline constexpr std::string_view kStyleSheet = R"css(
:root {
  color-scheme: light dark;
  --page: #fdfdfc; --panel: #f4f5f6; --rule: #dcdfe3; --ink: #1c2127; --faint: #59636e;
  --own: #0b66c3; --expert: #b25e00; --plain: #737d88; --fault: #c62b34;
  --keyword: #7440b8; --added: #e3f5e6; --added-edit: #b4e6bf;
  --removed: #fdebea; --removed-edit: #f9c9c6;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111418; --panel: #1a1f25; --rule: #313942; --ink: #e3e8ed; --faint: #9ca7b3;
    --own: #66b0ff; --expert: #f0a544; --plain: #8a95a1; --fault: #ff7d78;
    --keyword: #cba6ff; --added: #15291e; --added-edit: #1e4d2e;
    --removed: #301c1f; --removed-edit: #5e2a2e;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 72rem; margin: 0 auto; padding: 2rem clamp(0.75rem, 4vw, 2rem) 4rem;
  background: var(--page); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 2rem; line-height: 1.2; }
h2 { margin: 2.5rem 0 0.75rem; padding-bottom: 0.3rem; border-bottom: 1px solid var(--rule); font-size: 1.25rem; }
h3 { margin: 1.25rem 0 0.4rem; font-size: 1rem; }
p { margin: 0.4rem 0; }
code, samp { font: 0.875em var(--mono); }
summary { cursor: pointer; }
.note, figcaption { color: var(--faint); font-size: 0.9rem; }
.warning { padding-left: 0.75rem; border-left: 3px solid var(--expert); white-space: pre-wrap; }

.summary { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: 0.75rem; margin: 1.5rem 0 0.75rem; }
.summary div { padding: 0.75rem 1rem; border-radius: 8px; background: var(--panel); }
.summary dt { color: var(--faint); font-size: 0.9rem; }
.summary dd { margin: 0; font-size: 1.6rem; font-weight: 600; }
.summary div:first-child dd { color: var(--own); }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 0 2.5rem; }

.own, .best, .candidate { --hue: var(--own); }
.expert { --hue: var(--expert); }
.plain, .guide { --hue: var(--plain); }
.fault { --hue: var(--fault); }
.roof { --hue: var(--ink); }
.grid { --hue: var(--rule); }
figure { margin: 0 0 0.75rem; }
.plot { padding: 2rem 1.25rem 2.75rem 3rem; }
.plot > svg { display: block; width: 100%; height: 15rem; }
svg { overflow: visible; }
text { fill: var(--faint); font-size: 0.8rem; }
line, path { stroke: var(--hue); stroke-width: 2; stroke-linecap: round; }
line.grid { stroke-width: 1; }
line.guide { stroke-width: 1; stroke-dasharray: 4 4; }
circle, rect { fill: var(--hue); }
circle.expert { fill: transparent; stroke: var(--hue); stroke-width: 2.5; }
circle.candidate { opacity: 0.45; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin: 0 0 0.5rem; padding: 0; list-style: none; font-size: 0.85rem; }
.legend li::before { content: ""; display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.4em; border-radius: 50%; background: var(--hue); }
.legend .expert::before { background: none; border: 2px solid var(--hue); width: 0.5em; height: 0.5em; }
.legend .candidate::before { opacity: 0.45; }
.legend .best::before { width: 1.2em; height: 2px; border-radius: 0; vertical-align: middle; }
.legend .fault::before { content: "✕"; width: auto; background: none; color: var(--hue); }
.times { width: 100%; border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
.times th, .times td { padding: 0.15rem 0.75rem 0.15rem 0; white-space: nowrap; font-weight: normal; text-align: right; }
.times th { text-align: left; }
.times .bar { width: 100%; padding-right: 0; }
.bar svg { display: block; width: 100%; height: 0.6rem; }
.faults { padding-left: 1.2rem; font-size: 0.9rem; }
.faults samp { display: block; margin-bottom: 0.5rem; color: var(--faint); white-space: pre-wrap; }

pre { margin: 0.4rem 0; padding: 0.6rem 0; overflow-x: auto; border-radius: 8px; background: var(--panel); tab-size: 4; }
pre code { display: block; width: max-content; min-width: 100%; font-size: 0.8rem; line-height: 1.55; }
pre code > * { display: block; padding: 0 0.9rem; text-decoration: none; }
pre b { color: var(--keyword); font-weight: normal; }
pre em { color: var(--own); font-style: normal; font-weight: 600; }
pre i, .gap { color: var(--faint); }
ins { background: var(--added); }
del { background: var(--removed); }
mark { border-radius: 2px; color: inherit; }
ins mark { background: var(--added-edit); }
del mark { background: var(--removed-edit); }
.move { margin: 1rem 0; }
.move summary code { margin: 0 0.6rem 0 0.2rem; font-weight: 600; }
@media print { pre code { width: auto; white-space: pre-wrap; } }
)css";

}  // namespace dojo::report
