// SPDX-License-Identifier: GPL-2.0-only
// Zooms and searches the flame graph. The page is whole without it.
const boxes = [...document.querySelectorAll("#flame div")].map(node => ({
	node,
	left: parseFloat(node.style.left),
	width: parseFloat(node.style.width),
	level: parseFloat(node.style.bottom),
}));

function zoom(focus) {
	for (const box of boxes) {
		const [inner, outer] = box.level < focus.level ? [focus, box] : [box, focus];
		const middle = inner.left + inner.width / 2;
		const scale = 100 / focus.width;

		box.node.hidden = middle < outer.left || middle > outer.left + outer.width;
		box.node.style.left = (box === outer ? 0 : (box.left - focus.left) * scale) + "%";
		box.node.style.width = (box === outer ? 100 : box.width * scale) + "%";
	}
}

for (const box of boxes)
	box.node.addEventListener("click", () => zoom(box));

document.getElementById("search")?.addEventListener("input", ({ target }) => {
	for (const { node } of boxes)
		node.classList.toggle("found", !!target.value && node.textContent.includes(target.value));
});
