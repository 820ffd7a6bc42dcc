;;; Continuations, multiple values, promises and errors.

;; Each thread has a pair: its handlers, and the (before . after) of each dynamic-wind that it is in.
(define (%state) (or (%dynamic-state) (%dynamic-state (cons '() '()))))

(define (dynamic-wind before thunk after)
  (before)
  (set-cdr! (%state) (cons (cons before after) (cdr (%state))))
  (let ((result (thunk)))
    (set-cdr! (%state) (cddr (%state)))
    (after)
    result))

(define (%rewind wanted)
  (let step ((here (cdr (%state))) (surplus (- (length (cdr (%state))) (length wanted))) (wanted wanted))
    (cond ((eq? here wanted))
          ((> surplus 0)
           (set-cdr! (%state) (cdr here))
           ((cdar here))
           (step (cdr here) (- surplus 1) wanted))
          (else
           (step here (+ surplus 1) (cdr wanted))
           ((caar wanted))
           (set-cdr! (%state) wanted)))))

(define-record-type values (%make-values items) %values? (items %values-items))
(define (values . items) (if (and (pair? items) (null? (cdr items))) (car items) (%make-values items)))
(define (call-with-values producer consumer)
  (let ((result (producer)))
    (if (%values? result) (%apply consumer (%values-items result)) (consumer result))))

(define (call/cc receiver)
  (let ((stack (%capture)) (handlers (car (%state))) (winds (cdr (%state))))
    (receiver (lambda results
                (%rewind winds)
                (set-car! (%state) handlers)
                (%resume stack (apply values results))))))
(define call-with-current-continuation call/cc)

(define (exit . status) (%rewind '()) (%exit (%optional status #t)))

(define-record-type promise (%delay thunk) promise? (thunk %thunk %set-thunk!) (value %value %set-value!))
(define (force promise)
  (when (%thunk promise)
    (let ((value ((%thunk promise))))
      (when (%thunk promise) (%set-value! promise value) (%set-thunk! promise #f))))
  (%value promise))

(define-record-type error
  (%make-error place message irritants)
  error-object?
  (place %error-place)
  (message error-object-message)
  (irritants error-object-irritants))
(define error? error-object?)

(define (%with-handlers handlers thunk)
  (let ((outer (car (%state))))
    (set-car! (%state) handlers)
    (let ((result (thunk)))
      (set-car! (%state) outer)
      result)))
(define (with-exception-handler handler thunk) (%with-handlers (cons handler (car (%state))) thunk))

(define (%handle condition then)
  (let ((handlers (car (%state))))
    (if (null? handlers)
        (%fail (%describe condition))
        (%with-handlers (cdr handlers) (lambda () (then ((car handlers) condition)))))))
(define (raise-continuable condition) (%handle condition (lambda (result) result)))
(define (raise condition)
  (%handle condition (lambda (result) (error (string-append "a handler returned from this: " (%describe condition))))))
(define (error message . irritants) (raise (%make-error (%where) message irritants)))
(define (assert truth) (unless truth (error "an assertion has failed")))
(define (%primitive-error place message irritants) (raise (%make-error place message irritants)))

;; `clauses` runs where the guard is. If none applies, the condition goes on from where it was raised.
(define (%guard body clauses)
  ((call/cc
    (lambda (leave)
      (define (handle condition)
        ((call/cc
          (lambda (back)
            (define (raise-again) (back (lambda () (raise-continuable condition))))
            (leave (lambda () (clauses condition raise-again)))))))
      (with-exception-handler handle (lambda () (let ((result (body))) (lambda () result))))))))

;; It gives up after some hundred pieces, since an irritant may be huge or cyclic.
(define (%describe condition)
  (let ((pieces '()) (count 0) (place (if (error? condition) (%error-place condition) (%where))))
    (call/cc
     (lambda (enough)
       (define (emit text)
         (set! count (+ count 1))
         (set! pieces (cons (if (< count 400) text "...") pieces))
         (unless (< count 400) (enough #f)))
       (define (emit-each items) (for-each (lambda (x) (emit " ") (%print x #t #f emit)) items))
       (cond ((error? condition)
              (%print (error-object-message condition) #f #f emit)
              (emit-each (error-object-irritants condition)))
             (else (emit "nothing handles") (emit-each (list condition))))))
    (apply string-append place ": " (reverse pieces))))
