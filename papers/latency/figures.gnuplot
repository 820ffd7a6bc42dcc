# Draws this study's figures from cells.csv. Run it from the project's root.

folder = "papers/latency/"
workloads = "trees cache trie"
collectors = "regional regional regional regional concurrent hotspot-g1 hotspot-zgc hotspot-shenandoah"
goals = "10ms 3ms 1ms 250us 250us 10ms 10ms 10ms"
titles = "'regional, 10 ms' 'regional, 3 ms' 'regional, 1 ms' 'regional, 250 µs' concurrent 'G1, 10 ms' ZGC Shenandoah"
# A collector that has no use for a goal leaves that column empty.
is_cell(workload, i) = strcol("workload") eq workload && strcol("collector") eq word(collectors, i) \
  && (strcol("pause_goal") eq word(goals, i) || strcol("pause_goal") eq "")

set encoding utf8
set datafile separator ","
set datafile missing NaN
set terminal svg size 1100,420 font "sans-serif,12" background "white"
set linetype 1 linecolor "#a6cee3" linewidth 2 pointtype 7
set linetype 2 linecolor "#56b4e9" linewidth 2 pointtype 5
set linetype 3 linecolor "#0072b2" linewidth 2 pointtype 9
set linetype 4 linecolor "#00304d" linewidth 2 pointtype 11
set linetype 5 linecolor "#d55e00" linewidth 3 pointtype 13
set linetype 6 linecolor "#666666" linewidth 2 pointtype 6 dashtype 2
set linetype 7 linecolor "#009e73" linewidth 2 pointtype 4 dashtype 2
set linetype 8 linecolor "#cc79a7" linewidth 2 pointtype 8 dashtype 2
set border 3
set tics nomirror
set xrange [0:*]
set xlabel "thousands of requests served each second"
set grid ytics linecolor "#dddddd" linetype 1 linewidth 1

do for [figure = 1:2] {
  set output folder . word("tail.svg cpu.svg", figure)
  if (figure == 1) { set logscale y; set yrange [0.05:3000] } else { unset logscale y; set yrange [0:2] }
  set multiplot layout 1,3 margins 0.07, 0.99, 0.27, 0.92 spacing 0.06
  do for [workload in workloads] {
    set title workload
    set ylabel (workload ne "trees" ? "" : figure == 1 ? "p99.9 of requests, ms" : "cores in use")
    set key vertical maxrows 2 at screen 0.5, screen 0.01 center bottom
    if (workload ne "cache") { unset key }
    plot for [i = 1:8] folder . "cells.csv" \
      using (is_cell(workload, i) ? column("throughput") / 1000 : NaN): \
        (figure == 1 ? column("step_p999_ms") : column("cpu_s") / column("wall_s")) \
      with linespoints linetype i title word(titles, i)
  }
  unset multiplot
}
