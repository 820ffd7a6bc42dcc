;;; Hash tables, with the names of SRFI 69. An entry of a strong table is a pair, and its keys are
;;; compared with equal?. An entry of a weak table is an ephemeron, and its keys are compared with eq?.

(define-record-type hash-table
  (%make-table weak? buckets count)
  hash-table?
  (weak? %weak?)
  (buckets %buckets %set-buckets!)
  (count %count %set-count!))  ; with entries whose keys have died

(define (make-hash-table . ignored) (%make-table #f (make-vector 8 '()) 0))
(define (make-weak-hash-table) (%make-table #t (make-vector 8 '()) 0))

;; Of a large structure it looks only at the first few parts.
(define (hash x)
  (let walk ((x x) (depth 4))
    (cond ((vector? x) (walk (vector->list (vector-copy x 0 (min 8 (vector-length x)))) depth))
          ((not (pair? x)) (%hash-atom x))
          ((= depth 0) 0)
          (else (do ((rest x (cdr rest))
                     (n 0 (+ n 1))
                     (total 0 (hash-combine total (walk (car rest) (- depth 1)))))
                    ((or (= n 8) (not (pair? rest)))
                     (if (pair? rest) total (hash-combine total (walk rest (- depth 1))))))))))

(define (%bucket-index table key)
  (remainder (if (%weak? table) (%hash-identity key) (hash key)) (vector-length (%buckets table))))

(define (%has-key? table entry key)
  (if (%weak? table) (%ephemeron-has-key? entry key) (equal? (car entry) key)))

;; The part of the key's bucket that starts with its entry.
(define (%entries-from table key)
  (let next ((rest (vector-ref (%buckets table) (%bucket-index table key))))
    (and (pair? rest) (if (%has-key? table (car rest) key) rest (next (cdr rest))))))

(define (%entry->pair table entry)
  (if (%weak? table) (%ephemeron->pair entry) (cons (car entry) (cdr entry))))

(define (%fold-entries table f total)
  (let ((buckets (%buckets table)))
    (do ((i 0 (+ i 1)) (total total (fold f total (vector-ref buckets i))))
        ((= i (vector-length buckets)) total))))

(define (hash-table->alist table)
  (%fold-entries table
                 (lambda (entry pairs)
                   (let ((pair (%entry->pair table entry)))
                     (if pair (cons pair pairs) pairs)))
                 '()))

(define (hash-table-size table)
  (if (%weak? table)
      (%fold-entries table (lambda (entry n) (if (%ephemeron-broken? entry) n (+ n 1))) 0)
      (%count table)))

(define (%add-entry! table key entry)
  (let ((buckets (%buckets table)) (i (%bucket-index table key)))
    (vector-set! buckets i (cons entry (vector-ref buckets i)))
    (%set-count! table (+ (%count table) 1))))

;; This also drops the dead entries, so a weak table's size follows its live keys.
(define (%rebuild! table)
  (let ((entries (%fold-entries table cons '())))
    (%set-buckets! table (make-vector (+ 8 (* 2 (hash-table-size table))) '()))
    (%set-count! table 0)
    (for-each (lambda (entry)
                (let ((pair (if (%weak? table) (%ephemeron->pair entry) entry)))
                  (when pair (%add-entry! table (car pair) entry))))
              entries)))

(define (hash-table-set! table key value)
  (let ((entry (if (%weak? table) (%ephemeron key value) (cons key value)))
        (found (%entries-from table key)))
    (cond (found (set-car! found entry))
          (else (when (>= (%count table) (vector-length (%buckets table))) (%rebuild! table))
                (%add-entry! table key entry)))))

(define (hash-table-delete! table key)
  (let ((found (%entries-from table key)) (buckets (%buckets table)) (i (%bucket-index table key)))
    (when found
      (vector-set! buckets i (remove (lambda (entry) (eq? entry (car found))) (vector-ref buckets i)))
      (%set-count! table (- (%count table) 1)))))

(define (hash-table-ref/default table key default)
  (let ((found (%entries-from table key)))
    (cond ((not found) default)
          ((%weak? table) (cdr (%ephemeron->pair (car found))))
          (else (cdar found)))))

(define (hash-table-exists? table key) (and (%entries-from table key) #t))
(define (hash-table-ref table key . otherwise)
  (cond ((hash-table-exists? table key) (hash-table-ref/default table key #f))
        ((pair? otherwise) ((car otherwise)))
        (else (error "the table has no key" key))))
(define (hash-table-update!/default table key change default)
  (hash-table-set! table key (change (hash-table-ref/default table key default))))
(define (hash-table-keys table) (%map car (hash-table->alist table)))
(define (hash-table-values table) (%map cdr (hash-table->alist table)))
(define (hash-table-walk table visit)
  (for-each (lambda (pair) (visit (car pair) (cdr pair))) (hash-table->alist table)))
