;;; Hash tables, with the names of SRFI 69. An entry of a strong table is a pair. An entry of a weak
;;; one is an ephemeron, whose key is compared with eq?.

(define-record-type hash-table
  (%make-table weak? same? buckets count)
  hash-table?
  (weak? %weak?)
  (same? %same?)
  (buckets %buckets %set-buckets!)
  (count %count %set-count!))  ; with entries whose keys have died

(define (make-hash-table . options)
  (let ((same? (%optional options equal?)))
    (unless (memq same? (list equal? eqv? eq? string=? =))
      (error "a table compares its keys with equal?, eqv?, eq?, string=? or ="))
    (%make-table #f same? (make-vector 8 '()) 0)))
(define (make-weak-hash-table) (%make-table #t eq? (make-vector 8 '()) 0))

;; Of a large or cyclic structure it looks only at the first parts.
(define (hash x)
  (let ((parts-left 256))
    (let walk ((x x) (total 0))
      (set! parts-left (- parts-left 1))
      (cond ((< parts-left 0) total)
            ((pair? x) (walk (cdr x) (walk (car x) (+ total 1))))
            ((vector? x) (do ((i 0 (+ i 1)) (total (+ total (vector-length x)) (walk (vector-ref x i) total)))
                             ((or (= i (vector-length x)) (< parts-left 0)) total)))
            (else (hash-combine total (%hash-atom x)))))))

(define (%bucket-index table key)
  (let ((same? (%same? table)))
    (remainder (cond ((or (eq? same? eq?) (eq? same? eqv?)) (%hash-identity key))
                     ((eq? same? =) (%hash-atom (inexact key)))
                     (else (hash key)))
               (vector-length (%buckets table)))))

(define (%has-key? table entry key)
  (if (%weak? table) (%ephemeron-has-key? entry key) ((%same? table) (car entry) key)))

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
(define (hash-table-update! table key change . otherwise)
  (hash-table-set! table key (change (apply hash-table-ref table key otherwise))))
(define (hash-table-fold table f total)
  (fold (lambda (pair total) (f (car pair) (cdr pair) total)) total (hash-table->alist table)))
(define (alist->hash-table pairs . options)
  (let ((table (apply make-hash-table options)))
    (for-each (lambda (pair) (hash-table-set! table (car pair) (cdr pair))) (reverse pairs))
    table))
(define (hash-table-copy table . ignored)
  (let ((copy (%make-table (%weak? table) (%same? table) (make-vector 8 '()) 0)))
    (hash-table-walk table (lambda (key value) (hash-table-set! copy key value)))
    copy))
(define (hash-table-keys table) (%map car (hash-table->alist table)))
(define (hash-table-values table) (%map cdr (hash-table->alist table)))
(define (hash-table-walk table visit)
  (for-each (lambda (pair) (visit (car pair) (cdr pair))) (hash-table->alist table)))
