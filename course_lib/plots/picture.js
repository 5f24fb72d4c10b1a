(output, alt, html) => {
  output.innerHTML = html;
  // JupyterLab runs this before it puts the output below its picture.
  setTimeout(() => {
    const above = output.closest(".jp-OutputArea-child")?.previousElementSibling;
    above?.querySelector("img")?.setAttribute("alt", alt);
  });
}
