// Shared by the pages here. Each defines `begin(seed)`, which returns an instruction, and sets `solved`.
window.solved=false;let _s=0,_dead=false;
function rnd(){_s=_s+0x6D2B79F5|0;let t=Math.imul(_s^_s>>>15,1|_s);t=t+Math.imul(t^t>>>7,61|t)^t;return((t^t>>>14)>>>0)/4294967296}
const ri=(a,b)=>a+Math.floor(rnd()*(b-a+1)),L=s=>typeof s=='string'?s.split('|'):[...s],pick=a=>(a=L(a))[ri(0,a.length-1)];
const shuf=a=>{a=L(a);for(let i=a.length-1;i>0;i--){const j=ri(0,i);[a[i],a[j]]=[a[j],a[i]]}return a},some=(a,n)=>shuf(a).slice(0,n);
const $=s=>document.querySelector(s),$$=s=>[...document.querySelectorAll(s)],M=(a,f)=>L(a).map(f).join(''),opts=a=>M(a,x=>`<option>${x}</option>`),V=s=>$(s).value.trim();
const esc=s=>s.replace(/[&<>"]/g,c=>'&#'+c.charCodeAt(0)+';'),same=(a,b)=>JSON.stringify([...a].sort())==JSON.stringify([...b].sort()),idx=e=>[...e.parentNode.children].indexOf(e);
const on=(s,f,t='click')=>document.addEventListener(t,e=>{const x=e.target.closest&&e.target.closest(s);if(x)f(x,e)}),show=s=>$(s).hidden=false,hide=s=>$(s).hidden=true;
const people=n=>{const l=shuf('Okafor|Lindgren|Moreau|Tanaka|Silva|Novak|Haddad|Brennan|Kapoor|Weiss|Duarte|Petrov');return some('Amara|Jonas|Priya|Mateo|Chloe|Tariq|Ingrid|Wen|Felix|Rosa|Dmitri|Hana',n).map((f,i)=>f+' '+l[i])},mail=n=>n.toLowerCase().replace(' ','.')+'@example.com';
function say(t){$('#note').textContent=t}function finish(ok,t){if(!ok)_dead=true;window.solved=!!ok&&!_dead;if(t)say(t)}
document.addEventListener('submit',e=>e.preventDefault());on('a[href="#"]',(x,e)=>{e.preventDefault();if(x.closest('header'))say(x.textContent+' is unavailable right now.')});
function cookies(h){if(rnd()<.5){const d=document.createElement('div');d.className='veil consent';d.innerHTML='<div>'+h+'</div>';d.onclick=e=>{if(e.target.closest('button'))d.remove()};document.body.append(d)}}
