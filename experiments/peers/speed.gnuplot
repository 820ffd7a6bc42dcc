# Draws the README's figure from the first table of docs/performance.md, so that the two agree.
# From the project's root: gnuplot experiments/peers/speed.gnuplot

table = '< sed -n "/^## Beside HotSpot/,/^| geometric/p" docs/performance.md | ' . \
        'grep "^| .[a-z]*. | [0-9]" | tr -c "a-z0-9.\n" " "'

set terminal svg size 900,330 font "sans-serif,13" background "white"
set output "docs/speed.svg"
set multiplot layout 1,2
set style data histograms
set style histogram clustered gap 1
set style fill solid noborder
set linetype 1 linecolor "#0072b2"
set linetype 2 linecolor "#e69f00"
set linetype 3 linecolor "#999999"
set border 3
set xtics nomirror scale 0 rotate by 30 right
set ytics nomirror
set grid ytics linecolor "#dddddd" linetype 1
set xrange [-0.6:7.6]

set title "Wall time, s"
set yrange [0:*]
set key top right
plot table using 2:xtic(1) title "Tessera", "" using 3 title "Parallel", "" using 5 title "G1, 10 ms goal"

set title "p99 pause, ms"
set logscale y
set yrange [1:1000]
unset key
plot table using 6:xtic(1), "" using 7, "" using 8
unset multiplot
