;;; A threaded server. Clients send batches of requests through a channel to a pool of workers. Each
;;; client has a session: an immutable search tree of accounts, of which the last few versions are kept.
;;;
;;;     tessera-scheme server.scm ACCOUNTS STEPS

;; A treap, whose nodes are #(key value left right) and whose priorities are hashes of the keys.
(define (node key value left right) (vector key value left right))
(define (above? a b) (> (hash-combine (vector-ref a 0) 0) (hash-combine (vector-ref b 0) 0)))

(define (lookup tree key)
  (cond ((not tree) '())
        ((< key (vector-ref tree 0)) (lookup (vector-ref tree 2) key))
        ((> key (vector-ref tree 0)) (lookup (vector-ref tree 3) key))
        (else (vector-ref tree 1))))

(define (insert tree key value)
  (if (not tree)
      (node key value #f #f)
      (let ((own (vector-ref tree 0)) (held (vector-ref tree 1))
            (left (vector-ref tree 2)) (right (vector-ref tree 3)))
        (cond ((< key own)
               (let ((new (insert left key value)))
                 (if (and (eq? (vector-ref new 0) key) (above? new tree))
                     (node key value (vector-ref new 2) (node own held (vector-ref new 3) right))
                     (node own held new right))))
              ((> key own)
               (let ((new (insert right key value)))
                 (if (and (eq? (vector-ref new 0) key) (above? new tree))
                     (node key value (node own held left (vector-ref new 2)) (vector-ref new 3))
                     (node own held left new))))
              (else (node key value left right))))))

;; The (key . value) of each key from `low` to `high`, in front of `following`.
(define (range tree low high following)
  (cond ((not tree) following)
        ((< (vector-ref tree 0) low) (range (vector-ref tree 3) low high following))
        ((> (vector-ref tree 0) high) (range (vector-ref tree 2) low high following))
        (else (range (vector-ref tree 2) low high
                     (cons (cons (vector-ref tree 0) (vector-ref tree 1))
                           (range (vector-ref tree 3) low high following))))))

(define (newest items n)
  (if (or (= n 0) (null? items)) '() (cons (car items) (newest (cdr items) (- n 1)))))

;; An account is a list of its latest payments, each (number . amount).
(define (balance account) (fold-left (lambda (sum payment) (+ sum (cdr payment))) 0 account))

(define-record-type session (make-session versions) session? (versions versions set-versions!))

(define (serve session requests)
  (let next ((tree (car (versions session))) (requests requests) (answers '()))
    (if (null? requests)
        (begin (set-versions! session (cons tree (newest (versions session) 7))) answers)
        (let ((key (cadr (car requests))))
          (case (caar requests)
            ((pay) (next (insert tree key (cons (caddr (car requests)) (newest (lookup tree key) 7)))
                         (cdr requests)
                         answers))
            ((report) (next tree
                            (cdr requests)
                            (cons (map (lambda (entry) (cons (car entry) (balance (cdr entry))))
                                       (range tree key (+ key 7) '()))
                                  answers))))))))

(define inbox (make-channel))

(define (work)
  (let ((job (channel-receive inbox)))
    (channel-send! (car job) (serve (cadr job) (caddr job)))
    (work)))

(define (digest report total)
  (fold-left (lambda (sum line) (hash-combine (+ sum (car line)) (cdr line))) total report))

;; The checksums depend on every number that is drawn, so the program has a generator of its own.
(define (make-random seed)
  (let ((drawn 0)) (lambda (limit) (set! drawn (+ drawn 1)) (remainder (hash-combine seed drawn) limit))))

;; Gives a procedure that takes step n, or with a negative n gives a checksum.
(define (start seed count)
  (define random (make-random seed))
  (define replies (make-channel))
  (define total 0)
  (define (payment number) (cons number (random 1000)))
  (define session
    (do ((key 0 (+ key 1)) (tree #f (insert tree key (map payment (iota 8)))))
        ((= key count) (make-session (list tree)))))
  (define (request number)
    (let ((key (random count)))
      (if (= (random 8) 0) (list 'report key) (list 'pay key (payment number)))))
  (lambda (n)
    (cond ((< n 0)
           (digest (map (lambda (entry) (cons (car entry) (balance (cdr entry))))
                        (range (car (versions session)) 0 count '()))
                   total))
          (else
           (channel-send! inbox (list replies session (map request (iota 96 n 0))))
           (set! total (fold digest total (channel-receive replies)))
           total))))

(define (main count steps)
  (define clients 8)
  (define (client seed)
    (spawn (lambda ()
             (let ((step (start seed (quotient count clients))))
               (do ((n 0 (+ n clients))) ((>= n steps)) (step n))
               step))))
  (let ((finished (map thread-join (map client (iota clients)))))
    (display (fold-left (lambda (sum step) (hash-combine sum (step -1))) 0 finished))
    (newline)))

(do ((i 0 (+ i 1))) ((= i 4)) (spawn work))

;; With no command line, it is a part of the workload `scheme`.
(if (null? (command-line))
    (lambda (seed) (start seed 2000))
    (apply main (map string->number (cdr (command-line)))))
