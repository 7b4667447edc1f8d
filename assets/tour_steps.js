// The guided tour's steps. Each opens an example at its own settings, changes some, and frames a part of the page.
// The texts quote no results: the page beside them does.
window.veilflow = window.veilflow || {};
window.veilflow.tourSteps = (() => {
  const ESPLANADE = ["25523727"];
  const town = { page: "routes", data: "helsinki" };
  const shop = { page: "rules", data: "shop" };
  return [
    {
      ...town,
      title: "Routes without tracking",
      text: "Counters at the junctions count vehicles and identify nobody. From those counts alone come the routes on the right. Pick one to draw it.",
      part: ".results",
    },
    {
      ...town,
      title: "Ask for rarer routes",
      text: "The minimum share is now 2% of the trips, down from 5%, so more routes appear. Drag the slider: the list follows.",
      part: '.control:has([name="support"])',
      settings: { support: 0.02 },
    },
    {
      ...town,
      title: "Who uses this street?",
      text: "These are the trips on the busiest street: green is where they come from, and purple where they go. Click a second street to count those that take both.",
      part: ".graph",
      settings: { tool: "street", streets: ESPLANADE },
    },
    {
      ...town,
      title: "Close it",
      text: "With that street closed, its drivers take the fastest open route. Traffic rises on the orange streets and falls on the blue. Click any street to close it too.",
      part: ".graph",
      settings: { tool: "what-if", close: ESPLANADE },
    },
    {
      ...town,
      title: "Can counters be trusted?",
      text: "These drivers are simulated, so their real trips are known. Each dot is a short route, and on the diagonal the estimate is exact.",
      part: ".results",
      settings: { tool: "truth" },
    },
    {
      ...shop,
      title: "Rules from scrambled visits",
      text: "In a web shop, each visitor's list of pages can be scrambled before anyone sees it. The rules still come out: each estimate stands beside its true value.",
      part: ".results",
      settings: { noise: "epsilon", epsilon: 2 },
    },
    {
      ...shop,
      title: "More privacy costs accuracy",
      text: "ε is now 0.5, down from 2. An observer learns less about any one visitor, and more patterns are missed or invented.",
      part: ".effects",
      settings: { noise: "epsilon", epsilon: 0.5 },
    },
    {
      ...shop,
      page: "tradeoff",
      title: "Choose a setting",
      text: "Every method is tried on the same visits: further left hides more, and higher is more accurate. To try your own data, drop its files on any page.",
      part: ".comparing",
    },
  ];
})();
