;;; equal?, for data of any depth, with sharing and cycles.
;;;
;;; Two objects that have been compared, or are being compared, may be taken as equal when they meet
;;; again. To remember all of them would cost an identity hash each, so only about one step in 128
;;; consults the classes of such objects. If it finds the two in one class, the next step consults
;;; them too. Otherwise it joins two classes, which can happen only as often as there are objects.

;; A class is a tree of cells, each a pair whose cdr is its parent. This halves the path as it goes.
(define (%class-of classes x)
  (unless (hash-table-exists? classes x) (hash-table-set! classes x (list #f)))
  (do ((cell (hash-table-ref/default classes x #f) (cdr cell)))
      ((null? (cdr cell)) cell)
    (when (pair? (cddr cell)) (set-cdr! cell (cddr cell)))))

;; False if they were in one class already.
(define (%join! classes x y)
  (let ((left (%class-of classes x)) (right (%class-of classes y)))
    (and (not (eq? left right)) (begin (set-cdr! left right) #t))))

;; The intervals vary, so that they cannot keep in step with a cycle and always miss its known pairs.
(define (%steps-to-next-join classes) (+ 1 (remainder (hash-combine (hash-table-size classes) 0) 256)))

(define (%push-elements x y pending)
  (do ((i (- (vector-length x) 1) (- i 1))
       (pending pending (let ((left (vector-ref x i)) (right (vector-ref y i)))
                          (if (eq? left right) pending (cons left (cons right pending))))))
      ((< i 0) pending)))

;; `pending` holds what is still to compare, two by two. To compare #t with #t is to go on to that.
(define (equal? x y)
  (let compare ((x x) (y y) (pending '()) (steps 1000) (classes #f))
    (cond ((eq? x y) (or (null? pending) (compare (car pending) (cadr pending) (cddr pending) steps classes)))
          ((not (or (pair? x) (vector? x)))
           (and (%same-atom? x y) (compare #t #t pending steps classes)))
          ((not (if (pair? x) (pair? y) (and (vector? y) (= (vector-length x) (vector-length y))))) #f)
          ((<= steps 0)
           (let ((classes (or classes (make-hash-table eq?))))
             (if (%join! classes x y)
                 (compare x y pending (%steps-to-next-join classes) classes)
                 (compare #t #t pending 0 classes))))
          ((vector? x) (compare #t #t (%push-elements x y pending) (- steps (vector-length x) 1) classes))
          ((eq? (car x) (car y)) (compare (cdr x) (cdr y) pending (- steps 1) classes))
          ((eq? (cdr x) (cdr y)) (compare (car x) (car y) pending (- steps 1) classes))
          (else (compare (car x) (car y) (cons (cdr x) (cons (cdr y) pending)) (- steps 1) classes)))))
