<?xml version="1.0" encoding="utf-8"?>
<!-- Invented news, for the demo. -->
<rss version="2.0">
<channel>
<title>Example News</title>
<link>https://news.example.org/</link>
<description>Invented news for the filterd demo</description>
<item>
  <title>Coffee prices climb as frost reaches Brazil</title>
  <link>https://news.example.org/1</link>
  <description>Arabica coffee futures rose six percent after frost damaged trees in Minas Gerais. Growers expect a smaller harvest, and traders say exports will slow.</description>
</item>
<item>
  <title>City council approves new tram line</title>
  <link>https://news.example.org/2</link>
  <description>The line will link the harbour with the university. Work on the first stops begins in spring and should take three years.</description>
</item>
<item>
  <title>Rocket carries weather satellite to orbit</title>
  <link>https://news.example.org/3</link>
  <description>The launch went ahead after a day of high winds. The satellite separated from the upper stage an hour later, and the booster landed on a barge.</description>
</item>
<item>
  <title>Central bank holds interest rates</title>
  <link>https://news.example.org/4</link>
  <description>Policy makers left the main rate unchanged and said inflation is easing more slowly than they had hoped.</description>
</item>
<item>
  <title>Late goal settles the cup final</title>
  <link>https://news.example.org/5</link>
  <description>A header in the last minute of extra time won the match in front of a full stadium.</description>
</item>
<item>
  <title>Vietnam's coffee exports hit a record</title>
  <link>https://news.example.org/6</link>
  <description>Shipments of robusta beans rose by a fifth as growers sold their harvest into high prices. Exporters warn that stocks are now low.</description>
</item>
<item>
  <title>A gentler way to prune apple trees</title>
  <link>https://news.example.org/7</link>
  <description>Cut in late winter, keep the centre open, and never take more than a quarter of the branches in one year.</description>
</item>
<item>
  <title>Database release speeds up large joins</title>
  <link>https://news.example.org/8</link>
  <description>The new version plans queries with better statistics and writes less to disk during a checkpoint.</description>
</item>
<item>
  <title>Museum reopens after two years</title>
  <link>https://news.example.org/9</link>
  <description>The restored galleries show paintings that have been in storage for decades, and entry is free on Sundays.</description>
</item>
<item>
  <title>Launch of lunar lander slips to March</title>
  <link>https://news.example.org/10</link>
  <description>Engineers found a leaking valve in the rocket's upper stage. The lander will wait in lunar orbit for a week before its descent.</description>
</item>
<item>
  <title>Oil prices fall on weak demand</title>
  <link>https://news.example.org/11</link>
  <description>Crude dropped for a third day as refineries cut their runs and storage tanks filled.</description>
</item>
<item>
  <title>Storm closes mountain passes</title>
  <link>https://news.example.org/12</link>
  <description>Heavy snow and strong winds shut three roads overnight. Ploughs should clear them by the weekend.</description>
</item>
<item>
  <title>Drought withers Colombia's arabica harvest</title>
  <link>https://news.example.org/13</link>
  <description>Growers say the beans are small and the crop may be the poorest in a decade. Traders expect shipments to fall and futures to rise.</description>
</item>
<item>
  <title>Hospital trial shortens recovery after surgery</title>
  <link>https://news.example.org/14</link>
  <description>Patients who walked on the first day went home sooner and needed fewer painkillers.</description>
</item>
<item>
  <title>Chess champion defends the title</title>
  <link>https://news.example.org/15</link>
  <description>A long rook ending in the twelfth game decided the match after eleven draws.</description>
</item>
<item>
  <title>Browser patches a serious flaw</title>
  <link>https://news.example.org/16</link>
  <description>The update closes a hole that let a web page read memory. Users should restart to apply it.</description>
</item>
<item>
  <title>Coffee growers meet on export quotas</title>
  <link>https://news.example.org/17</link>
  <description>Producing countries disagree on whether limits on exports would steady coffee prices. Brazil and Colombia want a decision before the harvest.</description>
</item>
<item>
  <title>Night trains return to the coast</title>
  <link>https://news.example.org/18</link>
  <description>A sleeper service will run three times a week, with bicycles carried free.</description>
</item>
<item>
  <title>Bakers rediscover rye</title>
  <link>https://news.example.org/19</link>
  <description>Slow sourdough and local flour are bringing dark bread back to town bakeries.</description>
</item>
<item>
  <title>Reusable booster makes its twentieth flight</title>
  <link>https://news.example.org/20</link>
  <description>The rocket put another batch of satellites into low orbit, in the third launch from the pad this month.</description>
</item>
<item>
  <title>Teachers accept pay offer</title>
  <link>https://news.example.org/21</link>
  <description>The union's members voted for a rise spread over two years, which ends the threat of strikes.</description>
</item>
<item>
  <title>Otters are back in the river</title>
  <link>https://news.example.org/22</link>
  <description>Cleaner water and new reed beds have drawn a breeding pair to the old mill pond.</description>
</item>
<item>
  <title>Wheat exports slow at flooded ports</title>
  <link>https://news.example.org/23</link>
  <description>Barges cannot reach the grain terminals, and buyers are turning to other suppliers.</description>
</item>
<item>
  <title>Orchestra announces summer season</title>
  <link>https://news.example.org/24</link>
  <description>Twelve open-air concerts will range from baroque dances to film music.</description>
</item>
<item>
  <title>Roasters warn of dearer coffee</title>
  <link>https://news.example.org/25</link>
  <description>Higher prices for arabica and robusta beans will reach the shelves by autumn, roasters say, after poor harvests cut exports.</description>
</item>
<item>
  <title>Heat pumps outsell gas boilers</title>
  <link>https://news.example.org/26</link>
  <description>Grants and cheaper electricity at night have changed what households choose.</description>
</item>
<item>
  <title>Library lends tools as well as books</title>
  <link>https://news.example.org/27</link>
  <description>Drills, ladders and sewing machines can be borrowed for a week with an ordinary card.</description>
</item>
<item>
  <title>Crew capsule docks with the space station</title>
  <link>https://news.example.org/28</link>
  <description>Four astronauts arrived a day after launch. They will stay in orbit for six months.</description>
</item>
<item>
  <title>Marathon route moves to the old town</title>
  <link>https://news.example.org/29</link>
  <description>Runners will cross five bridges and finish at the cathedral.</description>
</item>
<item>
  <title>Compiler gains faster incremental builds</title>
  <link>https://news.example.org/30</link>
  <description>Only changed functions are compiled again, which halves the wait in large projects.</description>
</item>
<item>
  <title>House prices level off</title>
  <link>https://news.example.org/31</link>
  <description>Estate agents report more homes for sale and fewer buyers with a mortgage agreed.</description>
</item>
<item>
  <title>Archaeologists uncover a Roman bath</title>
  <link>https://news.example.org/32</link>
  <description>The mosaic floor was found under a car park and will be left open to view.</description>
</item>
<item>
  <title>A coffee table from one oak plank</title>
  <link>https://news.example.org/33</link>
  <description>This weekend project needs a saw, a plane and some patience. Finish the wood with wax.</description>
</item>
<item>
  <title>Ferry timetable changes for winter</title>
  <link>https://news.example.org/34</link>
  <description>The last boat to the islands will leave an hour earlier until April.</description>
</item>
<item>
  <title>Telescope spots water on a distant planet</title>
  <link>https://news.example.org/35</link>
  <description>Starlight passing through its atmosphere shows vapour and a trace of methane.</description>
</item>
<item>
  <title>Beekeepers count their winter losses</title>
  <link>https://news.example.org/36</link>
  <description>A wet autumn and mites weakened many colonies, though town hives did better than rural ones.</description>
</item>
<item>
  <title>Court upholds fishing limits</title>
  <link>https://news.example.org/37</link>
  <description>Judges ruled that the cod catch may be capped to let the stock recover.</description>
</item>
<item>
  <title>Robusta futures jump as stocks dwindle</title>
  <link>https://news.example.org/38</link>
  <description>Traders in London bid up beans for March delivery. Growers in Vietnam are holding back their harvest.</description>
</item>
<item>
  <title>Film festival opens with a silent classic</title>
  <link>https://news.example.org/39</link>
  <description>A live band played a new score to a restored print.</description>
</item>
<item>
  <title>Battery plant to hire eight hundred</title>
  <link>https://news.example.org/40</link>
  <description>The factory will make cells for buses and for storing solar power.</description>
</item>
</channel>
</rss>
