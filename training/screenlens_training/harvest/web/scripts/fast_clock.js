// Runs before the page's scripts. Speeds up the clocks that scripted animations read, so that charts
// and counters finish within a few frames.
{
  const SPEED = 20;
  const [getDate, getTime] = [Date.now, performance.now.bind(performance)];
  const [requestFrame, startDate] = [requestAnimationFrame, getDate()];
  Date.now = () => startDate + (getDate() - startDate) * SPEED;
  performance.now = () => getTime() * SPEED;
  window.requestAnimationFrame = (callback) => requestFrame(() => callback(performance.now()));
}
