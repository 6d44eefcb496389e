// Hides the failures that do not match the search terms and the selected failure type.
const form = document.getElementById("filter");
const { query, kind, count } = form.elements;
const failures = [...document.querySelectorAll("details")].map((element) => ({
  element,
  group: element.parentElement,
  text: `${element.parentElement.dataset.requirement} ${element.firstElementChild.textContent}`.toLowerCase(),
}));

function applyFilter() {
  const terms = query.value.toLowerCase().split(/\s+/);
  let matchCount = 0;
  for (const { element, group, text } of failures) {
    const hasKind = kind.value === "" || group.dataset.kind === kind.value;
    element.hidden = !(hasKind && terms.every((term) => text.includes(term)));
    if (!element.hidden) matchCount += 1;
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.querySelector("details:not([hidden])") === null;
  }
  count.value = `${matchCount} of ${failures.length}`;
}

form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
// A link in the matrix may point to a group that the filter hides.
for (const link of document.querySelectorAll("td a")) {
  link.addEventListener("click", () => {
    form.reset();
    applyFilter();
  });
}
form.hidden = false;
applyFilter();
