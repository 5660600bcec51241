const form = document.getElementById("filters");
const entries = [...document.querySelectorAll("main > details")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

function filter() {
  const statuses = [...form.querySelectorAll(":checked")].map((box) => box.value);
  const words = document.getElementById("search").value.toLowerCase().split(/\s+/);
  for (const { element, text } of entries) {
    element.hidden = !statuses.includes(element.dataset.status) || !words.every((word) => text.includes(word));
  }
  const shown = entries.filter(({ element }) => !element.hidden).length;
  document.getElementById("shown").value = `${shown} of ${entries.length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
filter();
