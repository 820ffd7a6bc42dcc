;;; Finds the cycles and the sharing in data that is to be printed.

(define (%container? x) (or (pair? x) (vector? x)))

;; Puts those parts of a pair or a vector that have parts themselves in front of `pending`.
(define (%push-parts x pending)
  (define (push part pending) (if (%container? part) (cons part pending) pending))
  (if (pair? x)
      (push (car x) (push (cdr x) pending))
      (do ((i (- (vector-length x) 1) (- i 1)) (pending pending (push (vector-ref x i) pending)))
          ((< i 0) pending))))

;; Most data has no cycle, and this shows it with no table. A walk that never ends goes down a path
;; that repeats, so it meets a mark that is moved down that path whenever the depth has doubled.
;; `above` holds the state of each level that has objects left.
(define (%cyclic? x)
  (let walk ((level (if (%container? x) (list x) '())) (mark #f) (depth 1) (lap 1) (above '()))
    (cond ((null? level)
           (and (pair? above)
                (let ((state (car above)))
                  (walk (vector-ref state 0) (vector-ref state 1) (vector-ref state 2) (vector-ref state 3)
                        (cdr above)))))
          ((eq? (car level) mark) #t)
          (else (walk (%push-parts (car level) '())
                      (if (= depth lap) (car level) mark)
                      (+ depth 1)
                      (if (= depth lap) (* lap 2) lap)
                      (if (null? (cdr level)) above (cons (vector (cdr level) mark depth lap) above)))))))

;; A table of the objects that are met again inside themselves, or with `shared?` anywhere.
;; In `pending`, the symbol `leave` comes before an object whose parts have all been visited by then.
(define (%objects-to-label x shared?)
  (let ((states (make-hash-table eq?)) (labels (make-hash-table eq?)))
    (let walk ((pending (if (%container? x) (list x) '())))
      (cond ((null? pending) labels)
            ((eq? (car pending) 'leave)
             (hash-table-set! states (cadr pending) 'left)
             (walk (cddr pending)))
            ((hash-table-exists? states (car pending))
             (when (or shared? (eq? (hash-table-ref states (car pending)) 'inside))
               (hash-table-set! labels (car pending) #t))
             (walk (cdr pending)))
            (else (hash-table-set! states (car pending) 'inside)
                  (walk (%push-parts (car pending) (cons 'leave pending))))))))
