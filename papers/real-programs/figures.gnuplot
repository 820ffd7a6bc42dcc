# Draws this study's figures from cells.csv. Run it from the project's root.

folder = "papers/real-programs/"
programs = "h2 lucene xalan jython javac"
sides = "regional generational mark-compact g1 parallel"
rows(program, side) = sprintf("< grep ^%s,%s, %scells.csv", program, side, folder)

set datafile separator ","
set terminal svg size 1100,330 font "sans-serif,12" background "white"
set linetype 1 linecolor "#0072b2" linewidth 2 pointtype 7
set linetype 2 linecolor "#009e73" linewidth 2 pointtype 5
set linetype 3 linecolor "#cc79a7" linewidth 2 pointtype 9
set linetype 4 linecolor "#e69f00" linewidth 2 pointtype 6 dashtype 2
set linetype 5 linecolor "#666666" linewidth 2 pointtype 4 dashtype 2
set border 3
set xtics (2, 3, 5) nomirror
set ytics nomirror
set xrange [1.7:5.3]
set logscale y
set grid ytics linecolor "#dddddd" linetype 1 linewidth 1
set xlabel "heap / live data"

do for [figure = 1:2] {
  set output folder . word("pause-p99.svg paused.svg", figure)
  set yrange [word("0.1 10", figure) + 0:word("300 2000", figure) + 0]
  set multiplot layout 1,5 margins 0.07, 0.99, 0.27, 0.9 spacing 0.05
  do for [program in programs] {
    set title program
    set ylabel (program ne "h2" ? "" : figure == 1 ? "p99 pause, ms" : "time in pauses, ms")
    set key vertical maxrows 1 at screen 0.5, screen 0.02 center bottom
    if (program ne "xalan") { unset key }
    plot for [i = 1:5] rows(program, word(sides, i)) using 3:(column(figure == 1 ? 11 : 9)) \
      with linespoints linetype i title word(sides, i)
  }
  unset multiplot
}
