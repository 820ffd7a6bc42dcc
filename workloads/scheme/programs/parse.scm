;;; Parsing. It keeps a corpus of parsed JSON documents. Each step prints one, with a part replaced,
;;; and parses the text back into its place. A weak table remembers the length of each one's text.
;;;
;;;     tessera-scheme parse.scm DOCUMENTS STEPS

;; An object is a list of (symbol . value), an array is a vector, and a leaf is a string or a number.

(define (tokens-of text)
  (define end (string-length text))
  (define (skip i part?) (if (and (< i end) (part? (string-ref text i))) (skip (+ i 1) part?) i))
  (let scan ((i 0) (tokens '()))
    (if (= i end)
        (reverse tokens)
        (let ((char (string-ref text i)))
          (case char
            ((#\{ #\} #\[ #\] #\, #\:) (scan (+ i 1) (cons char tokens)))
            ((#\") (let ((close (skip (+ i 1) (lambda (char) (not (eq? char #\"))))))
                     (scan (+ close 1) (cons (substring text (+ i 1) close) tokens))))
            (else (let ((past (skip i char-numeric?)))
                    (when (= past i) (error "a stray character at" i))
                    (scan past (cons (string->number (substring text i past)) tokens)))))))))

;; Each parser gives a pair: its value, and the tokens that are left.
(define (expect token tokens)
  (if (eq? (car tokens) token) (cdr tokens) (error "this token is missing:" token)))

(define (parse-items parse-item closer tokens)
  (let next ((tokens tokens) (items '()))
    (if (eq? (car tokens) closer)
        (cons (reverse items) (cdr tokens))
        (let ((item (parse-item (if (null? items) tokens (expect #\, tokens)))))
          (next (cdr item) (cons (car item) items))))))

(define (parse-member tokens)
  (let ((value (parse-value (expect #\: (cdr tokens)))))
    (cons (cons (string->symbol (car tokens)) (car value)) (cdr value))))

(define (parse-value tokens)
  (case (car tokens)
    ((#\{) (parse-items parse-member #\} (cdr tokens)))
    ((#\[) (let ((items (parse-items parse-value #\] (cdr tokens))))
             (cons (list->vector (car items)) (cdr items))))
    (else tokens)))

;; Each printer puts its pieces of text in front of those that follow.
(define (print-items print-item items following)
  (cond ((null? items) following)
        ((null? (cdr items)) (print-item (car items) following))
        (else (print-item (car items) (cons "," (print-items print-item (cdr items) following))))))

(define (print-member member following)
  (cons "\"" (cons (symbol->string (car member)) (cons "\":" (print-value (cdr member) following)))))

(define (print-value value following)
  (cond ((number? value) (cons (number->string value) following))
        ((string? value) (cons "\"" (cons value (cons "\"" following))))
        ((vector? value) (cons "[" (print-items print-value (vector->list value) (cons "]" following))))
        (else (cons "{" (print-items print-member value (cons "}" following))))))

(define (text-of document) (apply string-append (print-value document '())))

;; The checksums depend on every number that is drawn, so the program has a generator of its own.
(define (make-random seed)
  (let ((drawn 0)) (lambda (limit) (set! drawn (+ drawn 1)) (remainder (hash-combine seed drawn) limit))))

(define (random-value random depth)
  (define (parts make) (map make (iota (+ 2 (random 4)))))
  (define (field i) (vector-ref '#(id name tags size kind body) i))
  (case (if (= depth 0) (random 2) (+ 2 (random 2)))
    ((0) (random 10000))
    ((1) (string-append "w" (number->string (random 4096) 16)))
    ((2) (list->vector (parts (lambda (i) (random-value random (- depth 1))))))
    (else (parts (lambda (i) (cons (field i) (random-value random (- depth 1))))))))

;; Gives a procedure that takes step n, or with a negative n gives a checksum.
(define (start seed count)
  (define random (make-random seed))
  (define corpus (make-vector count))
  (define lengths (make-weak-hash-table))
  (define total 0)
  (define (new-document) (list (cons 'head (random-value random 2)) (cons 'body (random-value random 2))))
  (define (revise! place)
    (let* ((old (vector-ref corpus place))
           (text (text-of (list (cons 'head (random-value random 2)) (cons 'body (cdar old)))))
           (new (car (parse-value (tokens-of text)))))
      (set! total (hash-combine total (hash-table-ref/default lengths old 0)))
      (when (= (remainder place 16) 0) (hash-table-set! lengths new (string-length text)))
      (vector-set! corpus place new)))
  (do ((i 0 (+ i 1))) ((= i count)) (vector-set! corpus i (new-document)))
  (lambda (n)
    (if (< n 0)
        (fold-left (lambda (sum document) (hash-combine sum (hash (text-of document))))
                   total
                   (vector->list corpus))
        (do ((i 0 (+ i 1))) ((= i 4) total) (revise! (random count))))))

(define (main count steps)
  (let ((step (start 1 count)))
    (do ((n 0 (+ n 1))) ((= n steps)) (step n))
    (display (step -1))
    (newline)))

;; With no command line, it is a part of the workload `scheme`.
(if (null? (command-line))
    (lambda (seed) (start seed 1000))
    (apply main (map string->number (cdr (command-line)))))
