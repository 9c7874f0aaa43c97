// Runs before the page's scripts. Keeps the page transparent except during a capture, because
// rasterising intermediate frames in software takes most of the CPU time.
{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("html { opacity: 0 !important }");
  document.adoptedStyleSheets.push(sheet);
  window.screenlensPaintGate = sheet;
}
