// Fills the foot of each snippet: the command that runs it and, on request, its kernels as C++.
"use strict";

(() => {
  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  for (const foot of document.querySelectorAll(".foot")) {
    const { name, kernels } = foot.dataset;
    foot.append(element("code", {}, `cargo xtask example ${name}`));
    if (!kernels) continue;

    const source = element("code", { className: "language-cpp" }, kernels);
    const preludes = element("a", { href: `${path_to_root}preludes.html` }, "prelude");
    const details = element(
      "details",
      {},
      element("summary", {}, "Generated CUDA and HIP"),
      element("p", {}, "NVRTC and hipRTC compile the same text, each after its own ", preludes, "."),
      element("pre", {}, source),
    );
    details.addEventListener("toggle", () => hljs.highlightBlock(source), { once: true });
    foot.append(details);
  }
})();
