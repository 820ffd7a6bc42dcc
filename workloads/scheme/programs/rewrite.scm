;;; Term rewriting. It keeps a population of algebraic terms. Each step differentiates or combines
;;; some of them, brings the results to a normal form by rules that are data, and puts them back.
;;;
;;;     tessera-scheme rewrite.scm TERMS STEPS

;; A term is a number, a symbol, or (operator term ...). In a rule, a vector is a pattern variable.
(define rules
  '((+ ((+ 0 #(a)) #(a))
       ((+ #(a) 0) #(a))
       ((+ (+ #(a) #(b)) #(c)) (+ #(a) (+ #(b) #(c)))))
    (* ((* 0 #(a)) 0)
       ((* #(a) 0) 0)
       ((* 1 #(a)) #(a))
       ((* #(a) 1) #(a))
       ((* (neg #(a)) #(b)) (neg (* #(a) #(b))))
       ((* (* #(a) #(b)) #(c)) (* #(a) (* #(b) #(c)))))
    (neg ((neg (neg #(a))) #(a))
         ((neg 0) 0))
    (d ((d (+ #(a) #(b))) (+ (d #(a)) (d #(b))))
       ((d (* #(a) #(b))) (+ (* (d #(a)) #(b)) (* #(a) (d #(b)))))
       ((d (neg #(a))) (neg (d #(a))))
       ((d (sin #(a))) (* (d #(a)) (cos #(a))))
       ((d (cos #(a))) (neg (* (d #(a)) (sin #(a)))))
       ((d x) 1)
       ((d #(a)) 0))))

;; Extends the bindings so that the pattern equals the term, or gives #f.
(define (match pattern term bindings)
  (cond ((pair? pattern)
         (and (pair? term)
              (let ((bindings (match (car pattern) (car term) bindings)))
                (and bindings (match (cdr pattern) (cdr term) bindings)))))
        ((eq? pattern term) bindings)
        ((vector? pattern) (cons (cons (vector-ref pattern 0) term) bindings))
        (else #f)))

;; The terms in the bindings are in normal form already.
(define (instantiate template bindings)
  (cond ((pair? template)
         (reduce-root (cons (car template)
                            (map (lambda (part) (instantiate part bindings)) (cdr template)))))
        ((vector? template) (cdr (assq (vector-ref template 0) bindings)))
        (else template)))

(define (reduce-root term)
  (let try ((candidates (cond ((assq (car term) rules) => cdr) (else '()))))
    (cond ((null? candidates) term)
          ((match (caar candidates) term '())
           => (lambda (bindings) (instantiate (cadr (car candidates)) bindings)))
          (else (try (cdr candidates))))))

(define (substitute term name value)
  (cond ((pair? term)
         (reduce-root (cons (car term) (map (lambda (part) (substitute part name value)) (cdr term)))))
        ((eq? term name) value)
        (else term)))

(define (size term)
  (if (pair? term) (fold-left (lambda (total part) (+ total (size part))) 1 (cdr term)) 1))

(define (digest term)
  (cond ((pair? term) (hash-combine (digest (car term)) (digest (cdr term))))
        ((null? term) 0)
        (else (hash term))))

;; The checksums depend on every number that is drawn, so the program has a generator of its own.
(define (make-random seed)
  (let ((drawn 0)) (lambda (limit) (set! drawn (+ drawn 1)) (remainder (hash-combine seed drawn) limit))))

(define (random-term random depth)
  (define (part) (random-term random (- depth 1)))
  (if (= depth 0)
      (vector-ref '#(x x y z 2 3) (random 6))
      (reduce-root (case (random 6)
                     ((0 1) (let ((left (part))) (list '+ left (part))))
                     ((2 3) (let ((left (part))) (list '* left (part))))
                     ((4) (list 'sin (part)))
                     (else (list 'neg (part)))))))

;; Gives a procedure that takes step n, or with a negative n gives a checksum.
(define (start seed count)
  (define random (make-random seed))
  (define terms (make-vector count))
  (define total 0)
  (define (pick) (vector-ref terms (random count)))
  (define (offspring)
    (case (random 3)
      ((0) (reduce-root (list 'd (pick))))
      ((1) (let ((term (pick))) (substitute term 'y (random-term random 1))))
      (else (let ((term (pick))) (reduce-root (list '* term (pick)))))))
  (do ((i 0 (+ i 1))) ((= i count)) (vector-set! terms i (random-term random 5)))
  (lambda (n)
    (if (< n 0)
        (fold-left (lambda (sum term) (hash-combine sum (digest term))) total (vector->list terms))
        (do ((i 0 (+ i 1))) ((= i 8) total)
          (let* ((term (offspring)) (nodes (size term)) (place (random count)))
            (set! total (hash-combine total nodes))
            (vector-set! terms place (if (< 16 nodes 96) term (random-term random 5))))))))

(define (main count steps)
  (let ((step (start 1 count)))
    (do ((n 0 (+ n 1))) ((= n steps)) (step n))
    (display (step -1))
    (newline)))

;; With no command line, it is a part of the workload `scheme`.
(if (null? (command-line))
    (lambda (seed) (start seed 1500))
    (apply main (map string->number (cdr (command-line)))))
