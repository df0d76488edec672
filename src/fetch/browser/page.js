// What tab.rs asks of a page. It only reads the document.

// A node's children as they are shown: a web component's come from its shadow tree.
function shownChildren(node) {
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  const children = assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
  return children.filter((child) => child.localName !== "noscript");
}

// A hash of the body's text: 0 when there is none, and null while the page loads.
function fingerprint() {
  if (document.readyState !== "complete") return null;
  let hash = 0;
  const add = (node) => {
    if (node instanceof Text) {
      for (const character of node.data.trim()) hash = (hash * 31 + character.codePointAt(0)) | 0;
    } else if (node.localName !== "script" && node.localName !== "style") {
      shownChildren(node).forEach(add);
    }
  };
  if (document.body) add(document.body);
  return hash;
}

function copy(maxLength) {
  // In a document without a window, a copy loads nothing and runs nothing.
  const inert = document.implementation.createHTMLDocument();
  const twin = (node) => {
    const made = inert.importNode(node, false);
    for (const child of shownChildren(node)) made.appendChild(twin(child));
    return made;
  };
  const html = "<!doctype html>" + (document.documentElement ? twin(document.documentElement).outerHTML : "");
  return {
    url: location.href,
    status: performance.getEntriesByType("navigation")[0]?.responseStatus,
    // Half a surrogate pair would not pass as JSON.
    html: html.length <= maxLength ? html.toWellFormed() : null,
  };
}
