// Runs in the report's frame, which is sandboxed, and tells the page what it cannot see there.

const tellView = () => parent.postMessage({ view: new URLSearchParams(location.hash.slice(1)).get("view") }, "*");
addEventListener("click", tellView);
addEventListener("keyup", tellView);
addEventListener("dragenter", ({ dataTransfer }) => {
  if (dataTransfer?.types.includes("Files")) parent.postMessage({ isDragging: true }, "*");
});
